#include "rdf/datatype.h"

#include "rdf/vocabulary.h"

#define XSD(name)                                                                                  \
    {                                                                                              \
        WEIR_XSD name, sizeof(WEIR_XSD name) - 1                                                   \
    }
#define ENDLESS ((__int128_t)(~(__uint128_t)0 >> 1))

/* The families' own types come first, in the order of weir_family. */
static const weir_datatype datatypes[] = {
    {XSD("integer"), WEIR_FAMILY_INTEGER, 0, 0},
    {XSD("decimal"), WEIR_FAMILY_DECIMAL, 0, 0},
    {XSD("float"), WEIR_FAMILY_FLOAT, 0, 0},
    {XSD("double"), WEIR_FAMILY_DOUBLE, 0, 0},
    {XSD("boolean"), WEIR_FAMILY_BOOLEAN, 0, 0},
    {XSD("dateTime"), WEIR_FAMILY_DATE_TIME, 0, 0},
    {XSD("date"), WEIR_FAMILY_DATE, 0, 0},
    {XSD("time"), WEIR_FAMILY_TIME, 0, 0},
    {XSD("dateTimeStamp"), WEIR_FAMILY_DATE_TIME, 0, 0},
    {XSD("long"), WEIR_FAMILY_INTEGER, INT64_MIN, INT64_MAX},
    {XSD("int"), WEIR_FAMILY_INTEGER, INT32_MIN, INT32_MAX},
    {XSD("short"), WEIR_FAMILY_INTEGER, INT16_MIN, INT16_MAX},
    {XSD("byte"), WEIR_FAMILY_INTEGER, INT8_MIN, INT8_MAX},
    {XSD("unsignedLong"), WEIR_FAMILY_INTEGER, 0, UINT64_MAX},
    {XSD("unsignedInt"), WEIR_FAMILY_INTEGER, 0, UINT32_MAX},
    {XSD("unsignedShort"), WEIR_FAMILY_INTEGER, 0, UINT16_MAX},
    {XSD("unsignedByte"), WEIR_FAMILY_INTEGER, 0, UINT8_MAX},
    {XSD("nonNegativeInteger"), WEIR_FAMILY_INTEGER, 0, ENDLESS},
    {XSD("positiveInteger"), WEIR_FAMILY_INTEGER, 1, ENDLESS},
    {XSD("nonPositiveInteger"), WEIR_FAMILY_INTEGER, -ENDLESS, 0},
    {XSD("negativeInteger"), WEIR_FAMILY_INTEGER, -ENDLESS, -1},
};

const weir_datatype *weir_datatype_find(weir_slice iri)
{
    for (size_t i = 0; i < WEIR_COUNT(datatypes); i++) {
        if (weir_slice_equal(iri, datatypes[i].iri)) return &datatypes[i];
    }
    return NULL;
}

const weir_datatype *weir_datatype_of(weir_family family)
{
    return &datatypes[family - WEIR_FAMILY_INTEGER];
}
