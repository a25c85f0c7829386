#include "base/text.h"

#include <locale.h>
#include <threads.h>
#include <wctype.h>

bool weir_read_hex(weir_slice text, size_t digit_count, uint64_t *value)
{
    *value = 0;
    if (text.length < digit_count) return false;
    for (size_t i = 0; i < digit_count; i++) {
        const int digit = weir_hex_value(text.data[i]);
        if (digit < 0) return false;
        *value = *value << 4 | (uint64_t)digit;
    }
    return true;
}

char *weir_write_digits(char *out, uint64_t value, unsigned width)
{
    char reversed[20];
    unsigned count = 0;
    do {
        reversed[count++] = (char)('0' + value % 10);
        value /= 10;
    } while (value || count < width);
    while (count) *out++ = reversed[--count];
    return out;
}

size_t weir_utf8_decode(weir_slice text, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *character = 0;
    if (text.length == 0) return 0;
    const uint8_t lead = (uint8_t)text.data[0];
    if (lead < 0x80) {
        *character = lead;
        return 1;
    }
    const size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC0 || lead > 0xF4 || text.length < length) return 0;
    uint32_t value = lead & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if (!weir_utf8_continues(text.data[i])) return 0;
        value = value << 6 | ((uint8_t)text.data[i] & 0x3F);
    }
    if (value < smallest[length] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF)) {
        return 0;
    }
    *character = value;
    return length;
}

size_t weir_utf8_valid_length(weir_slice text)
{
    uint8_t seen = 0; /* The compiler makes short work of this, and most text is ASCII. */
    for (size_t i = 0; i < text.length; i++) seen |= (uint8_t)text.data[i];
    size_t offset = seen < 0x80 ? text.length : 0;
    while (offset < text.length) {
        uint32_t character;
        const size_t length = (uint8_t)text.data[offset] < 0x80
                                  ? 1
                                  : weir_utf8_decode(weir_slice_after(text, offset), &character);
        if (length == 0) break;
        offset += length;
    }
    return offset;
}

size_t weir_utf8_count(weir_slice text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) count += !weir_utf8_continues(text.data[i]);
    return count;
}

void weir_put_utf8(weir_buffer *buffer, uint32_t character)
{
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    unsigned extra = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    weir_put_char(buffer, (char)(leads[extra] | character >> (6 * extra)));
    while (extra-- > 0) weir_put_char(buffer, (char)(0x80 | ((character >> (6 * extra)) & 0x3F)));
}

weir_slice weir_skip_bom(weir_slice text)
{
    const weir_slice mark = WEIR_SLICE("\xEF\xBB\xBF");
    return weir_slice_starts_with(text, mark) ? weir_slice_after(text, mark.length) : text;
}

void weir_put_percent_encoded(weir_buffer *buffer, weir_slice text)
{
    for (size_t i = 0; i < text.length; i++) {
        const char c = text.data[i];
        if (weir_is_alphanumeric(c) || weir_is_one_of(c, "-._~")) {
            weir_put_char(buffer, c);
        } else {
            weir_put_format(buffer, "%%%02X", (uint8_t)c);
        }
    }
}

bool weir_put_percent_decoded(weir_buffer *buffer, weir_slice text)
{
    for (size_t i = 0; i < text.length; i++) {
        uint64_t byte = (uint8_t)text.data[i];
        if (byte == '%') {
            if (!weir_read_hex(weir_slice_after(text, i + 1), 2, &byte)) return false;
            i += 2;
        }
        weir_put_char(buffer, (char)byte);
    }
    return true;
}

static locale_t unicode;

static void load_unicode(void)
{
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

void weir_put_cased(weir_buffer *buffer, weir_slice text, bool is_upper)
{
    static once_flag loading = ONCE_FLAG_INIT;
    uint32_t character;
    for (size_t size; (size = weir_utf8_decode(text, &character));) {
        if (size > 1) call_once(&loading, load_unicode);
        if (size > 1 && unicode) {
            character = (is_upper ? towupper_l : towlower_l)(character, unicode);
        }
        if (weir_is_letter((int)character)) {
            character = is_upper ? character & ~0x20U : character | 0x20;
        }
        weir_put_utf8(buffer, character);
        text = weir_slice_after(text, size);
    }
}
