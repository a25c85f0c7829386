#include "base/codec.h"

void weir_store_fixed(char *bytes, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++) bytes[i] = (char)(value >> (8 * i));
}

uint64_t weir_load_fixed(const char *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) value |= (uint64_t)(uint8_t)bytes[i] << (8 * i);
    return value;
}

void weir_encode_word(weir_buffer *out, uint64_t word)
{
    weir_store_fixed(weir_buffer_reserve(out, 8), word, 8);
    out->length += 8;
}

void weir_decoder_fail(weir_decoder *in)
{
    *in = (weir_decoder){.failed = true};
}

uint64_t weir_decode_count(weir_decoder *in)
{
    uint64_t count = 0;
    for (size_t i = 0; i < in->rest.length && i < 10; i++) {
        const uint8_t byte = (uint8_t)in->rest.data[i];
        count |= (uint64_t)(byte & 0x7F) << (7 * i);
        if (byte < 0x80) {
            in->rest = weir_slice_after(in->rest, i + 1);
            return count;
        }
    }
    weir_decoder_fail(in);
    return 0;
}

int64_t weir_decode_signed(weir_decoder *in)
{
    const uint64_t folded = weir_decode_count(in);
    return (int64_t)(folded & 1 ? ~(folded >> 1) : folded >> 1);
}

int64_t weir_decode_time(weir_decoder *in)
{
    const int64_t most = INT64_C(1) << 59; /* 18,000 years. */
    const int64_t time = weir_decode_signed(in);
    if (time > -most && time < most) return time;
    weir_decoder_fail(in);
    return 0;
}

uint64_t weir_decode_word(weir_decoder *in)
{
    if (in->rest.length < 8) {
        weir_decoder_fail(in);
        return 0;
    }
    const uint64_t word = weir_load_fixed(in->rest.data, 8);
    in->rest = weir_slice_after(in->rest, 8);
    return word;
}

size_t weir_decode_length(weir_decoder *in)
{
    const uint64_t length = weir_decode_count(in);
    if (length <= in->rest.length) return length;
    weir_decoder_fail(in);
    return 0;
}

weir_slice weir_decode_bytes(weir_decoder *in)
{
    const size_t length = weir_decode_length(in);
    const weir_slice bytes = {in->rest.data, length};
    in->rest = weir_slice_after(in->rest, length);
    return bytes;
}
