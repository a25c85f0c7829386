/* Other brokers' subscriptions, as far as they are judged here.
 *
 * What begins here and meets one is put on that broker's outbox, a stream of weir's own, from which
 * the broker pulls it. Its note there says, in hexadecimal, which it met:
 *
 *     verdicts   up to the end: stream:bytes verdict:word rows:bytes
 *     rows       up to the end, a term for each column of the `where`
 *
 * The verdict is 0 for conditions that the subscriber can judge again by itself.
 *
 *     interest   verdict:word count, then that many subscriptions; an event must meet one
 *     change     broker:word count, that many ids to remove as words, then interests as bytes each
 */
#pragma once

#include "engine/definition.h"

struct weir_catalog;
struct weir_stream;

typedef struct {
    uint64_t broker;
    uint64_t digest; /* The sum of its interests' ids. */
    weir_table interests;
    struct weir_stream *outbox;
} weir_subscriber;

/* Starts zeroed. */
typedef struct {
    weir_table subscribers;
    weir_table indexes; /* By the name of a stream, which need not exist. */
} weir_interests;

typedef struct {
    struct weir_interest *interest;
    weir_definition *definition;
    struct weir_index_entry *entry;
} weir_interest_form;

enum { WEIR_INTEREST_FORMS_MAX = 2 };

typedef struct weir_interest {
    uint64_t id, verdict;
    weir_subscriber *subscriber;
    weir_buffer bytes;
    weir_interest_form forms[WEIR_INTEREST_FORMS_MAX];
    uint64_t last_met; /* The sequence number of the last event that met it. */
} weir_interest;

static inline uint64_t weir_interest_id(weir_slice bytes)
{
    return weir_checksum(bytes, 0);
}

/* NULL if that broker has none here. */
weir_subscriber *weir_subscriber_find(const weir_interests *interests, uint64_t broker);

/* NULL if none is on that stream. Its entries' owners are forms. */
struct weir_index *weir_interests_on(const weir_interests *interests, weir_slice stream);

/* Applies all of a change or none. The outbox comes with a broker's first interest, and goes with
 * its last. */
weir_status weir_interests_change(struct weir_catalog *catalog, weir_slice change,
                                  weir_error *error);

/* As the change that would make all of its interests. */
void weir_subscriber_save(const weir_subscriber *subscriber, weir_buffer *out);

/* It leaves the outboxes. */
void weir_interests_free(weir_interests *interests);

/* From an outbox's note. Empty if it is not one. */
weir_slice weir_verdicts_of_note(weir_arena *arena, weir_slice note);
weir_slice weir_verdicts_as_note(weir_arena *arena, weir_slice verdicts);

void weir_encode_verdict(weir_buffer *out, weir_slice stream, uint64_t verdict,
                         const weir_rows *rows, size_t width);

/* False if there is none with that id. The rows are in `arena`. */
bool weir_verdict_find(weir_arena *arena, weir_slice verdicts, uint64_t verdict, size_t width,
                       weir_rows *rows);
