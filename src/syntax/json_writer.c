#include "syntax/json.h"

#include "base/text.h"

static void put_escape(weir_buffer *out, char byte)
{
    static const char escaped[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    if (weir_is_one_of(byte, escaped)) {
        weir_put_char(out, '\\');
        weir_put_char(out, letters[strchr(escaped, byte) - escaped]);
    } else {
        weir_put_format(out, "\\u%04x", (uint8_t)byte < 0x80 ? (unsigned)byte : 0xFFFDU);
    }
}

void weir_put_json_string(weir_buffer *out, weir_slice text)
{
    weir_put_char(out, '"');
    while (text.length) {
        size_t plain = 0;
        for (size_t length = 1; length && plain < text.length; plain += length) {
            const uint8_t byte = (uint8_t)text.data[plain];
            uint32_t character;
            length = byte < 0x80 ? byte >= ' ' && byte != '"' && byte != '\\'
                                 : weir_utf8_decode(weir_slice_after(text, plain), &character);
        }
        weir_put(out, (weir_slice){text.data, plain});
        if (plain < text.length) put_escape(out, text.data[plain++]);
        text = weir_slice_after(text, plain);
    }
    weir_put_char(out, '"');
}

void weir_put_json_comma(weir_buffer *out)
{
    const char last = out->data[out->length - 1];
    if (last != '{' && last != '[') weir_put_char(out, ',');
}

void weir_put_json_name(weir_buffer *out, weir_slice name)
{
    weir_put_json_comma(out);
    weir_put_json_string(out, name);
    weir_put_char(out, ':');
}

void weir_put_json_text_field(weir_buffer *out, const char *name, weir_slice text)
{
    weir_put_json_name(out, weir_slice_of(name));
    weir_put_json_string(out, text);
}

void weir_put_json_count_field(weir_buffer *out, const char *name, uint64_t count)
{
    weir_put_json_name(out, weir_slice_of(name));
    weir_put_count(out, count);
}

void weir_put_json_on_one_line(weir_buffer *out, weir_slice json)
{
    /* A JSON string cannot hold a raw line break, so each one is between tokens. */
    while (json.length) {
        weir_slice line = weir_slice_split(&json, '\n');
        while (line.length) weir_put(out, weir_slice_trim(weir_slice_split(&line, '\r')));
    }
}
