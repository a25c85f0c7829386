#include "syntax/unpacker.h"

#include <errno.h>

#include "base/text.h"

enum { CHUNK_SIZE = 128 << 10, GZIP_WINDOW = 15 + 16, DECLARATION_MAX = 200, GROWTH_MAX = 4 };

bool weir_is_gzip(weir_slice bytes)
{
    return weir_slice_starts_with(bytes, WEIR_SLICE("\x1F\x8B"));
}

/* ---- Which encoding */

static bool is_utf8(weir_slice name)
{
    return name.length == 0 || weir_slice_is_folded(name, "utf-8") ||
           weir_slice_is_folded(name, "utf8");
}

static weir_slice declared_in_xml(weir_slice text)
{
    if (!weir_slice_starts_with(text, WEIR_SLICE("<?xml"))) return (weir_slice){0};
    if (text.length > DECLARATION_MAX) text.length = DECLARATION_MAX;
    text = weir_slice_split(&text, '>');
    const size_t at = weir_slice_find(text, WEIR_SLICE("encoding"));
    if (at == SIZE_MAX) return (weir_slice){0};
    text = weir_slice_after(text, at);
    weir_slice_split(&text, '=');
    text = weir_slice_trim(text);
    if (text.length == 0) return text;
    const char quote = text.data[0];
    text = weir_slice_after(text, 1);
    const weir_slice name = weir_slice_split(&text, quote);
    /* What could be read this far as ASCII is not UTF-16, whatever a serialiser has said. */
    return weir_slice_is_folded(name, "utf-16") ? (weir_slice){0} : name;
}

static weir_slice encoding_of(weir_slice start, weir_slice named)
{
    if (weir_skip_bom(start).length < start.length) return (weir_slice){0};
    if (weir_slice_starts_with(start, WEIR_SLICE("\xFF\xFE\0\0")) ||
        weir_slice_starts_with(start, WEIR_SLICE("\0\0\xFE\xFF"))) {
        return WEIR_SLICE("UTF-32");
    }
    if (weir_slice_starts_with(start, WEIR_SLICE("\xFF\xFE")) ||
        weir_slice_starts_with(start, WEIR_SLICE("\xFE\xFF"))) {
        return WEIR_SLICE("UTF-16");
    }
    const char *b = start.data;
    if (start.length >= 4 && (named.length == 0 || weir_slice_is_folded(named, "utf-16"))) {
        if (b[0] && !b[1] && b[2] && !b[3]) return WEIR_SLICE("UTF-16LE");
        if (!b[0] && b[1] && !b[2] && b[3]) return WEIR_SLICE("UTF-16BE");
    }
    return named.length ? named : declared_in_xml(start);
}

static weir_status open_converter(weir_unpacker *self, weir_slice name, weir_error *error)
{
    if (is_utf8(name)) return WEIR_OK;
    /* As on the web, Latin-1 means the Windows encoding that extends it. */
    if (weir_slice_is_folded(name, "iso-8859-1") || weir_slice_is_folded(name, "latin1")) {
        name = WEIR_SLICE("windows-1252");
    }
    bool is_name = name.length < sizeof self->name;
    for (size_t i = 0; is_name && i < name.length; i++) { /* A slash would start iconv's options. */
        is_name = weir_is_alphanumeric(name.data[i]) || weir_is_one_of(name.data[i], "-_");
        self->name[i] = name.data[i];
    }
    if (is_name) {
        self->converter = iconv_open("UTF-8", self->name);
        self->converts = (intptr_t)self->converter != -1;
    }
    if (self->converts) return WEIR_OK;
    return weir_fail(error, WEIR_UNSUPPORTED,
                     "weir does not know the encoding `%.*s`; try one such as utf-8, utf-16 or "
                     "windows-1252",
                     WEIR_SHOW(name));
}

weir_status weir_encoding_check(weir_slice encoding, weir_error *error)
{
    weir_unpacker trial = {0};
    const weir_status status = open_converter(&trial, encoding, error);
    weir_unpacker_free(&trial);
    return status;
}

/* ---- The two stages */

static weir_status convert(weir_unpacker *self, bool is_last, weir_buffer *text, weir_error *error)
{
    char *in = self->waiting.data;
    size_t in_left = self->waiting.length;
    int failure = E2BIG;
    while (in_left && failure == E2BIG) {
        size_t room = GROWTH_MAX * in_left + 16;
        char *const start = weir_buffer_reserve(text, room);
        char *out = start;
        failure = iconv(self->converter, &in, &in_left, &out, &room) == SIZE_MAX ? errno : 0;
        text->length += (size_t)(out - start);
        self->position = weir_position_after(self->position, weir_slice_between(start, out));
    }
    if (failure == EILSEQ || (in_left && is_last)) {
        return weir_fail_at(error, self->position, WEIR_BAD_INPUT,
                            "byte 0x%02X is not %s here; is the text in another encoding, or cut "
                            "short?",
                            (uint8_t)*in, self->name);
    }
    weir_buffer_consume(&self->waiting, self->waiting.length - in_left);
    return WEIR_OK;
}

static weir_status pass_on(weir_unpacker *self, bool is_last, weir_buffer *text, weir_error *error)
{
    const weir_slice start = weir_buffer_slice(&self->waiting);
    if (!self->is_settled) {
        const char awaited = weir_slice_starts_with(start, WEIR_SLICE("<?xm")) ? '>' : '\n';
        if (!is_last && start.length < DECLARATION_MAX &&
            (start.length < 4 || !memchr(start.data, awaited, start.length))) {
            return WEIR_OK;
        }
        WEIR_TRY(open_converter(self, encoding_of(start, self->encoding), error));
        self->is_settled = true;
        self->position = (weir_position){1, 1};
    }
    if (self->converts) return convert(self, is_last, text, error);
    weir_put(text, start);
    self->waiting.length = 0;
    return WEIR_OK;
}

static weir_status unzip(weir_unpacker *self, weir_slice *bytes, weir_error *error)
{
    z_stream *inflater = &self->inflater;
    const uInt offered = (uInt)(bytes->length < CHUNK_SIZE / 64 ? bytes->length : CHUNK_SIZE / 64);
    inflater->next_in = (Bytef *)bytes->data;
    inflater->avail_in = offered;
    int result;
    do { /* Deflate expands at most 1032 times, which bounds what so few bytes give. */
        inflater->next_out = (Bytef *)weir_buffer_reserve(&self->waiting, CHUNK_SIZE);
        inflater->avail_out = CHUNK_SIZE;
        result = inflate(inflater, Z_NO_FLUSH);
        self->waiting.length += CHUNK_SIZE - inflater->avail_out;
    } while (result == Z_OK && inflater->avail_out == 0);
    *bytes = weir_slice_after(*bytes, offered - inflater->avail_in);
    if (offered) self->is_mid_member = result != Z_STREAM_END;
    if (result == Z_STREAM_END) inflateReset(inflater); /* Another member may follow. */
    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR) return WEIR_OK;
    return weir_fail(error, WEIR_BAD_INPUT, "its gzip data is damaged");
}

weir_status weir_unpack(weir_unpacker *unpacker, weir_slice *bytes, bool is_last, weir_buffer *text,
                        weir_error *error)
{
    if (unpacker->packing == WEIR_PACKING_UNKNOWN) {
        unpacker->packing = weir_is_gzip(*bytes) ? WEIR_PACKING_GZIP : WEIR_PACKING_NONE;
        if (unpacker->packing == WEIR_PACKING_GZIP) {
            weir_allocated(inflateInit2(&unpacker->inflater, GZIP_WINDOW) == Z_OK ? text : NULL);
        }
    }
    if (unpacker->packing == WEIR_PACKING_GZIP) {
        WEIR_TRY(unzip(unpacker, bytes, error));
    } else {
        const weir_slice some = {bytes->data,
                                 bytes->length < CHUNK_SIZE ? bytes->length : CHUNK_SIZE};
        weir_put(unpacker->is_settled && !unpacker->converts ? text : &unpacker->waiting, some);
        *bytes = weir_slice_after(*bytes, some.length);
    }
    is_last = is_last && bytes->length == 0;
    WEIR_TRY(pass_on(unpacker, is_last && !unpacker->is_mid_member, text, error));
    if (!is_last || !unpacker->is_mid_member) return WEIR_OK;
    return weir_fail(error, WEIR_BAD_INPUT, "its gzip data is cut short");
}

void weir_unpacker_free(weir_unpacker *unpacker)
{
    if (unpacker->packing == WEIR_PACKING_GZIP) inflateEnd(&unpacker->inflater);
    if (unpacker->converts) iconv_close(unpacker->converter);
    weir_buffer_free(&unpacker->waiting);
}

weir_status weir_unpack_message(weir_arena *arena, weir_slice encoding, uint64_t size_max,
                                weir_slice *message, weir_error *error)
{
    if (!weir_is_gzip(*message) && is_utf8(encoding_of(*message, encoding))) return WEIR_OK;
    weir_unpacker unpacker = {.encoding = encoding};
    weir_buffer text = {0};
    weir_status status = WEIR_OK;
    while (status == WEIR_OK && message->length && text.length <= size_max) {
        status = weir_unpack(&unpacker, message, true, &text, error);
    }
    *message = weir_arena_copy(arena, weir_buffer_slice(&text));
    weir_buffer_free(&text);
    weir_unpacker_free(&unpacker);
    return status;
}
