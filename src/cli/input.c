#include "cli/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "syntax/csv_rows.h"
#include "syntax/en_packet.h"

enum { CHUNK_SIZE = 128 << 10, SAMPLE_SIZE = 256 << 10 };

static weir_status read_chunk(weir_input *input)
{
    ssize_t count;
    do {
        count = read(input->descriptor, weir_buffer_reserve(&input->raw, CHUNK_SIZE), CHUNK_SIZE);
    } while (count < 0 && errno == EINTR);
    if (count < 0) {
        return weir_fail(&input->failure, WEIR_IO_FAILED, "cannot read it: %s", strerror(errno));
    }
    input->raw.length += (size_t)count;
    input->bytes_read += (size_t)count;
    input->unpacked = weir_buffer_slice(&input->raw);
    input->is_at_end = count == 0;
    return WEIR_OK;
}

static weir_status unpack_more(weir_input *input)
{
    if (input->unpacked.length == 0) {
        input->raw.length = 0;
        do {
            WEIR_TRY(read_chunk(input));
        } while (input->bytes_read < 2 && !input->is_at_end);
    }
    return weir_unpack(&input->unpacker, &input->unpacked, input->is_at_end, &input->text,
                       &input->failure);
}

static void read_more(weir_input *input)
{
    weir_buffer_consume(&input->text, input->taken);
    input->taken = 0;
    input->is_drained =
        unpack_more(input) != WEIR_OK || (input->is_at_end && input->unpacked.length == 0);
}

weir_status weir_input_open(weir_input *input, const char *path, weir_slice encoding,
                            weir_error *error)
{
    const bool is_standard = strcmp(path, "-") == 0;
    *input = (weir_input){
        .name = is_standard ? "<stdin>" : path, .next_line = 1, .unpacker = {.encoding = encoding}};
    input->descriptor = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat file;
    if (input->descriptor < 0 || fstat(input->descriptor, &file) < 0) {
        return weir_fail(error, WEIR_IO_FAILED, "cannot open it: %s", strerror(errno));
    }
    input->size = S_ISREG(file.st_mode) ? (uint64_t)file.st_size : 0;
    while (input->text.length == 0 && !input->is_drained) read_more(input);
    input->taken = input->text.length - weir_skip_bom(weir_buffer_slice(&input->text)).length;
    return WEIR_OK;
}

void weir_input_close(weir_input *input)
{
    if (input->descriptor >= 0) close(input->descriptor);
    weir_unpacker_free(&input->unpacker);
    weir_buffer_free(&input->raw);
    weir_buffer_free(&input->text);
}

static weir_slice untaken(const weir_input *input)
{
    return weir_slice_after(weir_buffer_slice(&input->text), input->taken);
}

static bool would_wait(const weir_input *input)
{
    return !input->size && !input->is_drained && !input->unpacked.length &&
           poll(&(struct pollfd){.fd = input->descriptor, .events = POLLIN}, 1, 0) == 0;
}

bool weir_input_may_block(const weir_input *input)
{
    return !input->size && weir_slice_find(untaken(input), WEIR_SLICE("\n")) == SIZE_MAX &&
           would_wait(input);
}

/* ---- Looking ahead */

/* Of those that have anything on them and have all been read, counting from 1; else an empty slice.
 */
static weir_slice nth_line(const weir_input *input, size_t number)
{
    for (weir_slice rest = untaken(input); weir_slice_find(rest, WEIR_SLICE("\n")) != SIZE_MAX;) {
        const weir_slice line = weir_slice_trim(weir_slice_split(&rest, '\n'));
        if (line.length && --number == 0) return line;
    }
    return (weir_slice){0};
}

static void read_ahead(weir_input *input, size_t line_count)
{
    while (!input->is_drained && input->text.length < SAMPLE_SIZE &&
           !(nth_line(input, line_count).length && would_wait(input))) {
        read_more(input);
    }
}

/* Unless braces are left open, as in {"a": {"b": 1}<newline>, "c": 2}. */
static bool is_whole_object(weir_slice line)
{
    int depth = 0;
    for (size_t i = 0; i < line.length; i++) depth += (line.data[i] == '{') - (line.data[i] == '}');
    return depth == 0 && weir_slice_starts_with(line, WEIR_SLICE("{")) &&
           weir_slice_ends_with(line, WEIR_SLICE("}"));
}

void weir_input_frame(weir_input *input, const weir_framing *defaults, weir_framing *framing)
{
    weir_framing_from_hint(framing, weir_format_of_file_name(weir_slice_of(input->name)));
    weir_framing_from(framing, defaults);
    read_ahead(input, 1);
    const bool is_open = !framing->boundary.kind;
    weir_framing_from_text(framing, untaken(input));
    const weir_format format = framing->format;
    if (is_open && (format == WEIR_JSON || format == WEIR_ANY_JSON || format == WEIR_JSONLD) &&
        is_whole_object(nth_line(input, 1))) {
        framing->boundary.kind = WEIR_BOUNDARY_LINE;
    }
}

weir_source weir_input_sample(weir_input *input)
{
    read_ahead(input, 2);
    weir_slice text = untaken(input);
    while (!input->is_drained && text.length &&
           !weir_is_one_of(text.data[text.length - 1], "\r\n")) {
        text.length--;
    }
    return (weir_source){text, {text.data, {input->next_line, 1}}};
}

void weir_input_skip(weir_input *input, const weir_source *rest)
{
    if (rest->rest.data) input->taken = (size_t)(rest->rest.data - input->text.data);
    input->next_line = rest->locator.position.line;
}

/* ---- Pieces */

typedef enum { WHOLE, LINE, ROW, PACKETS } piece_kind;

static piece_kind kind_for(const weir_framing *framing)
{
    if (!framing) return WHOLE;
    if (framing->format == WEIR_CSV) return ROW;
    if (framing->format == WEIR_EN) return PACKETS;
    return framing->boundary.kind == WEIR_BOUNDARY_LINE ||
                   (weir_boundary_cuts_triples(framing->boundary) &&
                    weir_format_is_plain_rdf(framing->format))
               ? LINE
               : WHOLE;
}

/* 0 if it has not all been read. */
static size_t piece_length(weir_slice text, piece_kind kind, const weir_framing *framing)
{
    if (kind == WHOLE || text.length == 0) return 0;
    if (kind == ROW) return weir_row_length(text, framing->separator);
    if (kind == PACKETS) return weir_en_lines_length(text);
    const char *end = memchr(text.data, '\n', text.length);
    return end ? (size_t)(end + 1 - text.data) : 0;
}

weir_slice weir_input_peek(weir_input *input, const weir_framing *framing)
{
    while (!piece_length(untaken(input), kind_for(framing), framing) && !input->is_drained &&
           input->text.length <= UINT32_MAX) {
        read_more(input);
    }
    return untaken(input);
}

static uint32_t count_lines(weir_slice piece, piece_kind kind)
{
    if (kind == LINE) return 1;
    return weir_position_after(WEIR_NOWHERE, piece).line +
           (kind == ROW && weir_slice_ends_with(piece, WEIR_SLICE("\r")));
}

weir_status weir_input_next(weir_input *input, const weir_framing *framing, uint64_t size_max,
                            weir_slice *piece, weir_error *error)
{
    const piece_kind kind = kind_for(framing);
    size_t length;
    while (!(length = piece_length(untaken(input), kind, framing)) && !input->is_drained) {
        if (untaken(input).length > size_max) {
            input->text.length = input->taken + size_max + 1;
            input->is_drained = kind != LINE;
        }
        if (!input->is_drained) read_more(input);
    }
    if (length == 0 && input->failure.status != WEIR_OK) {
        *error = input->failure;
        return error->status;
    }
    *piece = (weir_slice){untaken(input).data, length ? length : untaken(input).length};
    input->taken += piece->length;
    input->has_ended = piece->length == 0;
    input->line = input->next_line;
    input->next_line += count_lines(*piece, kind);
    return WEIR_OK;
}

weir_status weir_input_batch(weir_input *input, const weir_framing *framing, weir_batching batching,
                             weir_buffer *batch, weir_error *error)
{
    const uint32_t first_line = input->next_line;
    bool is_due = false;
    for (uint64_t count = 1; !is_due; count++) {
        weir_slice piece = {0};
        WEIR_TRY(weir_input_next(input, framing, batching.piece_size_max, &piece, error));
        weir_put(batch, piece);
        /* A blank node may be described just before the subject that it belongs to. */
        const bool needs_more = framing->boundary.kind == WEIR_BOUNDARY_SUBJECT &&
                                weir_slice_starts_with(piece, WEIR_SLICE("_:")) &&
                                batch->length < 4 * batching.size;
        is_due = input->has_ended || (!batching.must_fill && weir_input_may_block(input)) ||
                 (!needs_more && (count >= batching.piece_count || batch->length >= batching.size));
    }
    input->line = first_line;
    return WEIR_OK;
}

weir_status weir_read_file(weir_arena *arena, const char *path, weir_slice *text, weir_error *error)
{
    weir_input input;
    weir_status status = weir_input_open(&input, path, (weir_slice){0}, error);
    if (status == WEIR_OK) status = weir_input_next(&input, NULL, UINT32_MAX, text, error);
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
