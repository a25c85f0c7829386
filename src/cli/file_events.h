/* Cuts files into events, with what must be remembered from one piece or file to the next. */
#pragma once

#include "cli/input.h"
#include "cli/relay.h"
#include "engine/definition.h"
#include "syntax/assembly.h"
#include "syntax/contexts.h"
#include "syntax/csv.h"
#include "syntax/shapes.h"

/* Starts zeroed but for the fields above the line. */
typedef struct {
    const weir_limits *limits;
    weir_slice base;
    weir_contexts *contexts;
    const weir_stream_spec *spec; /* For its mapping and its templates. */
    /* Takes one event, which lasts for the call. */
    weir_status (*take)(void *context, weir_event *event, weir_error *error);
    /* Hears of what was not read or not taken, and says whether to go on. */
    bool (*refused)(void *context, weir_slice bytes, weir_error *error);
    /* Called before waiting for more input, and says whether to. May be NULL. */
    bool (*pausing)(void *context);
    void *context;
    /* Those three are then called on either of two threads, in order and one at a time. */
    bool may_use_thread;
    /* ---- */
    weir_relay *relay; /* While a file is being read so. */
    weir_arena arena;
    weir_shapes shapes;
    weir_templates templates, fresh_templates;
    weir_assembly *assembly;
    _Atomic bool is_stopped;
    uint64_t part_count, ignored_count;
    weir_buffer first_ignored;
} weir_file_reader;

/* Reads the events of one input, whose framing is settled. */
void weir_file_read(weir_file_reader *reader, weir_input *input, const weir_framing *framing);

/* After the last file, or where one is missing: an event that is still open is refused, unless its
 * boundary needs no sign of the end and its file `is_whole`. */
void weir_file_reader_end(weir_file_reader *reader, bool is_whole);

/* Tells the user what was ignored, if anything was. `file` may be NULL. */
void weir_file_reader_note(const weir_file_reader *reader, const char *file);
void weir_file_reader_free(weir_file_reader *reader);

/* Appends the quads of a whole input in an RDF format, and the prefixes that it declares. They are
 * in `arena`. Unless `scope` is empty, it goes before each blank node's label. */
weir_status weir_file_read_document(weir_file_reader *reader, weir_arena *arena, weir_input *input,
                                    const weir_framing *framing, weir_slice scope,
                                    weir_prefixes *prefixes, weir_graph *graph, weir_error *error);

/* Whether the input is plain JSON or CSV, as far as its start shows. */
bool weir_file_has_records(weir_input *input, const weir_framing *framing);

/* Surveys the input, and takes all up to its header. */
weir_status weir_file_survey(weir_arena *arena, weir_input *input, const weir_framing *framing,
                             weir_csv *csv, weir_error *error);
