#include "server/multipart.h"

static weir_part_of_body read_part(weir_slice rest)
{
    weir_part_of_body part = {0};
    weir_slice_split(&rest, '\n'); /* What is left of the delimiter's line. */
    for (weir_slice line; (line = weir_slice_trim(weir_slice_split(&rest, '\n'))).length;) {
        const weir_slice name = weir_slice_split(&line, ':');
        if (weir_slice_is_folded(name, "Content-Type")) part.media_type = weir_slice_trim(line);
        if (weir_slice_is_folded(name, "Content-Disposition")) {
            part.file_name = weir_header_parameter(line, "filename");
        }
    }
    part.text = rest;
    return part;
}

weir_status weir_request_parts(weir_request *request, weir_parts_of_body *parts)
{
    const weir_slice type = weir_request_header(request, "Content-Type");
    *parts = (weir_parts_of_body){0};
    if (!weir_request_has_type(request, "multipart/form-data")) {
        WEIR_ARENA_PUSH(&request->arena, parts,
                        (weir_part_of_body){.text = request->text, .media_type = type});
        return WEIR_OK;
    }
    const weir_slice boundary = weir_header_parameter(type, "boundary");
    const weir_slice delimiter = weir_arena_format(&request->arena, "--%.*s", (int)boundary.length,
                                                   boundary.length ? boundary.data : "");
    weir_slice rest = request->text;
    for (bool is_preamble = true; boundary.length; is_preamble = false) {
        const size_t end = weir_slice_find(rest, delimiter);
        if (end == SIZE_MAX) break;
        if (!is_preamble) {
            WEIR_ARENA_PUSH(&request->arena, parts, read_part((weir_slice){rest.data, end}));
        }
        rest = weir_slice_after(rest, end + delimiter.length);
        if (weir_slice_starts_with(rest, WEIR_SLICE("--"))) return WEIR_OK;
    }
    return weir_fail(&request->error, WEIR_BAD_INPUT, "the multipart body lacks its last boundary");
}
