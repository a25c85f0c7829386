#include "cli/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

enum { CHUNK_SIZE = 128 << 10, SAMPLE_SIZE = 64 << 10, GZIP_WINDOW = 15 + 16 };

static weir_status read_chunk(weir_input *input, weir_buffer *into, weir_error *error)
{
    ssize_t count;
    do {
        count = read(input->descriptor, weir_buffer_reserve(into, CHUNK_SIZE), CHUNK_SIZE);
    } while (count < 0 && errno == EINTR);
    if (count < 0) return weir_fail(error, WEIR_IO_FAILED, "cannot read it: %s", strerror(errno));
    into->length += (size_t)count;
    input->bytes_read += (size_t)count;
    input->is_drained = count == 0;
    return WEIR_OK;
}

weir_status weir_input_open(weir_input *input, const char *path, weir_error *error)
{
    const bool is_standard = strcmp(path, "-") == 0;
    *input = (weir_input){.name = is_standard ? "<stdin>" : path};
    input->descriptor = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat file;
    if (input->descriptor < 0 || fstat(input->descriptor, &file) < 0) {
        return weir_fail(error, WEIR_IO_FAILED, "cannot open it: %s", strerror(errno));
    }
    input->size = S_ISREG(file.st_mode) ? (uint64_t)file.st_size : 0;
    while (input->text.length < 2 && !input->is_drained) {
        WEIR_TRY(read_chunk(input, &input->text, error));
    }
    input->is_gzip =
        weir_slice_starts_with(weir_buffer_slice(&input->text), WEIR_SLICE("\x1F\x8B"));
    if (!input->is_gzip) return WEIR_OK;
    input->raw = input->text;
    input->text = (weir_buffer){0};
    weir_allocated(inflateInit2(&input->inflater, GZIP_WINDOW) == Z_OK ? input : NULL);
    input->inflater.next_in = (Bytef *)input->raw.data;
    input->inflater.avail_in = (uInt)input->raw.length;
    return WEIR_OK;
}

void weir_input_close(weir_input *input)
{
    if (input->descriptor >= 0) close(input->descriptor);
    if (input->is_gzip) inflateEnd(&input->inflater);
    weir_buffer_free(&input->raw);
    weir_buffer_free(&input->text);
}

static weir_status inflate_chunk(weir_input *input, weir_error *error)
{
    z_stream *inflater = &input->inflater;
    inflater->next_out = (Bytef *)weir_buffer_reserve(&input->text, CHUNK_SIZE);
    inflater->avail_out = CHUNK_SIZE;
    const int result = inflate(inflater, Z_NO_FLUSH);
    input->text.length += CHUNK_SIZE - inflater->avail_out;
    if (result == Z_STREAM_END) inflateReset(inflater); /* Another member may follow. */
    if (result == Z_OK || result == Z_STREAM_END) {
        input->is_mid_stream = result == Z_OK;
        return WEIR_OK;
    }
    if (result != Z_BUF_ERROR) return weir_fail(error, WEIR_BAD_INPUT, "its gzip data is damaged");

    input->raw.length = 0;
    WEIR_TRY(read_chunk(input, &input->raw, error));
    inflater->next_in = (Bytef *)input->raw.data;
    inflater->avail_in = (uInt)input->raw.length;
    if (input->is_drained && input->is_mid_stream) {
        return weir_fail(error, WEIR_BAD_INPUT, "its gzip data is cut short");
    }
    return WEIR_OK;
}

static weir_status read_more(weir_input *input, weir_error *error)
{
    weir_buffer_consume(&input->text, input->taken);
    input->taken = 0;
    return input->is_gzip ? inflate_chunk(input, error) : read_chunk(input, &input->text, error);
}

static weir_slice untaken(const weir_input *input)
{
    return weir_slice_after(weir_buffer_slice(&input->text), input->taken);
}

/* The first line that has anything on it, or an empty slice if that has not all been read. */
static weir_slice first_line(const weir_input *input)
{
    for (weir_slice rest = weir_skip_bom(untaken(input));
         weir_slice_find(rest, WEIR_SLICE("\n")) != SIZE_MAX;) {
        const weir_slice line = weir_slice_trim(weir_slice_split(&rest, '\n'));
        if (line.length) return line;
    }
    return (weir_slice){0};
}

weir_status weir_input_frame(weir_input *input, weir_framing defaults, weir_framing *framing,
                             weir_error *error)
{
    WEIR_TRY(weir_framing_from_file_name(framing, weir_slice_of(input->name), error));
    weir_framing_from(framing, defaults);
    while (!input->is_drained && input->text.length < SAMPLE_SIZE && !first_line(input).length) {
        WEIR_TRY(read_more(input, error));
    }
    const bool is_open = !framing->boundary;
    const weir_slice line = first_line(input);
    weir_framing_from_text(framing, untaken(input));
    if (is_open && framing->format == WEIR_JSON && weir_slice_starts_with(line, WEIR_SLICE("{")) &&
        weir_slice_ends_with(line, WEIR_SLICE("}"))) {
        /* Unless braces are left open, as in {"a": {"b": 1}<newline>, "c": 2}. */
        int depth = 0;
        for (size_t i = 0; i < line.length; i++) {
            depth += (line.data[i] == '{') - (line.data[i] == '}');
        }
        if (depth == 0) framing->boundary = WEIR_BOUNDARY_LINE;
    }
    return WEIR_OK;
}

weir_status weir_input_next(weir_input *input, weir_boundary boundary, uint64_t size_max,
                            weir_slice *piece, weir_error *error)
{
    const bool by_line = boundary == WEIR_BOUNDARY_LINE;
    const char *end = NULL;
    for (size_t searched = 0;;) {
        const weir_slice fresh = weir_slice_after(untaken(input), searched);
        if (by_line && fresh.length) end = memchr(fresh.data, '\n', fresh.length);
        if (end || input->is_drained) break;
        if (untaken(input).length > size_max) {
            input->text.length = input->taken + size_max + 1;
            input->is_drained = !by_line;
        }
        searched = untaken(input).length;
        if (!input->is_drained) WEIR_TRY(read_more(input, error));
    }
    *piece = end ? weir_slice_between(untaken(input).data, end) : untaken(input);
    input->taken += piece->length + (end != NULL);
    input->has_ended = !end && piece->length == 0;
    input->line++;
    return WEIR_OK;
}

bool weir_input_may_block(const weir_input *input)
{
    const weir_slice rest = untaken(input);
    if (input->size || input->is_drained || (rest.length && memchr(rest.data, '\n', rest.length))) {
        return false;
    }
    return poll(&(struct pollfd){.fd = input->descriptor, .events = POLLIN}, 1, 0) == 0;
}

weir_status weir_read_file(weir_arena *arena, const char *path, weir_slice *text, weir_error *error)
{
    weir_input input;
    weir_status status = weir_input_open(&input, path, error);
    if (status == WEIR_OK) {
        status = weir_input_next(&input, WEIR_BOUNDARY_MESSAGE, UINT32_MAX, text, error);
    }
    if (status == WEIR_OK && text->length > UINT32_MAX) {
        status = weir_fail(error, WEIR_TOO_LARGE, "it is over 4 GB");
    }
    if (status == WEIR_OK) {
        *text = weir_arena_copy(arena, *text);
    } else {
        weir_error_prefix(error, "%s", input.name);
    }
    weir_input_close(&input);
    return status;
}
