#include "engine/interests.h"

#include <inttypes.h>

#include "base/text.h"
#include "engine/catalog.h"
#include "query/stored_rows.h"

#define NOTE_START ",\"verdicts\":\""

enum { INTERESTS_MAX = 1000000 };

typedef struct {
    weir_slice stream;
    weir_index *index;
    size_t form_count;
} shelf;

typedef WEIR_VECTOR(weir_interest *) interest_list;

weir_subscriber *weir_subscriber_find(const weir_interests *interests, uint64_t broker)
{
    weir_probe probe = weir_table_probe(&interests->subscribers, weir_hash_word(broker));
    weir_subscriber *found = weir_probe_next(&probe);
    while (found && found->broker != broker) found = weir_probe_next(&probe);
    return found;
}

static weir_interest *find_interest(const weir_subscriber *subscriber, uint64_t id)
{
    weir_probe probe = weir_table_probe(&subscriber->interests, weir_hash_word(id));
    weir_interest *found = weir_probe_next(&probe);
    while (found && found->id != id) found = weir_probe_next(&probe);
    return found;
}

weir_index *weir_interests_on(const weir_interests *interests, weir_slice stream)
{
    const shelf *found = weir_table_find_named(&interests->indexes, stream);
    return found ? found->index : NULL;
}

/* ---- One interest */

static void free_interest(weir_interest *interest)
{
    for (size_t i = 0; i < WEIR_INTEREST_FORMS_MAX; i++) {
        weir_definition_free(interest->forms[i].definition);
    }
    weir_buffer_free(&interest->bytes);
    free(interest);
}

static weir_status compile(weir_slice bytes, weir_interest *interest, weir_error *error)
{
    weir_decoder in = {.rest = bytes};
    interest->id = weir_interest_id(bytes);
    interest->verdict = weir_decode_word(&in);
    weir_put(&interest->bytes, bytes);
    const size_t count = weir_decode_length(&in);
    bool is_sound = count > 0 && count <= WEIR_INTEREST_FORMS_MAX;
    for (size_t i = 0; is_sound && i < count; i++) {
        weir_interest_form *form = &interest->forms[i];
        form->interest = interest;
        WEIR_TRY(weir_decode_definition(&in, &form->definition, error));
        is_sound = form->definition->kind == WEIR_SUBSCRIPTION &&
                   form->definition->from.count == 1 && !weir_definition_query(form->definition);
    }
    if (is_sound && !in.failed && !in.rest.length) return WEIR_OK;
    return weir_fail(error, WEIR_DAMAGED, "another broker's subscription cannot be read");
}

static void shelve(weir_catalog *catalog, weir_subscriber *subscriber, weir_interest *interest)
{
    interest->subscriber = subscriber;
    subscriber->digest += interest->id;
    weir_table_add(&subscriber->interests, weir_hash_word(interest->id), interest);
    for (size_t i = 0; i < WEIR_INTEREST_FORMS_MAX && interest->forms[i].definition; i++) {
        weir_interest_form *form = &interest->forms[i];
        const weir_slice stream = form->definition->from.items[0].name;
        shelf *place = weir_table_find_named(&catalog->interests.indexes, stream);
        if (!place) {
            place = weir_table_create_named(&catalog->interests.indexes, stream, sizeof *place);
            place->index = weir_index_create();
        }
        place->form_count++;
        form->entry = weir_index_add(place->index, form->definition->filter, form);
        if (form->definition->filter->areas) {
            weir_fences_start(&catalog->fences, catalog->knowledge);
        }
    }
}

/* It stays in its subscriber's table. */
static void unshelve(weir_interests *interests, weir_interest *interest)
{
    interest->subscriber->digest -= interest->id;
    for (size_t i = 0; i < WEIR_INTEREST_FORMS_MAX && interest->forms[i].definition; i++) {
        const weir_interest_form *form = &interest->forms[i];
        shelf *place =
            weir_table_find_named(&interests->indexes, form->definition->from.items[0].name);
        weir_index_remove(place->index, form->entry);
        if (--place->form_count) continue;
        weir_table_remove_named(&interests->indexes, place);
        weir_index_destroy(place->index);
        free(place);
    }
}

/* ---- One subscriber */

static weir_subscriber *open_subscriber(weir_catalog *catalog, uint64_t broker)
{
    weir_subscriber *subscriber = weir_subscriber_find(&catalog->interests, broker);
    if (subscriber) return subscriber;
    subscriber = WEIR_NEW(weir_subscriber);
    subscriber->broker = broker;
    weir_table_add(&catalog->interests.subscribers, weir_hash_word(broker), subscriber);
    weir_arena arena = {0};
    const weir_slice name = weir_arena_format(&arena, WEIR_OUTBOX "%016" PRIx64, broker);
    subscriber->outbox = weir_catalog_find(catalog, name); /* A snapshot has brought it back. */
    if (!subscriber->outbox) {
        subscriber->outbox = weir_catalog_create(catalog, name, ++catalog->last_id);
        subscriber->outbox->definition = weir_definition_own(name, WEIR_STATE_NONE);
        weir_catalog_start(catalog, subscriber->outbox);
    }
    weir_arena_free(&arena);
    return subscriber;
}

static void close_subscriber(weir_catalog *catalog, weir_subscriber *subscriber)
{
    weir_catalog_stop(catalog, subscriber->outbox);
    weir_catalog_erase(catalog, subscriber->outbox);
    weir_table_remove(&catalog->interests.subscribers, weir_hash_word(subscriber->broker),
                      subscriber);
    weir_table_free(&subscriber->interests);
    free(subscriber);
}

static void apply(weir_catalog *catalog, uint64_t broker, weir_decoder removals, size_t count,
                  interest_list *added)
{
    weir_subscriber *subscriber = open_subscriber(catalog, broker);
    for (; count > 0; count--) {
        weir_interest *old = find_interest(subscriber, weir_decode_word(&removals));
        if (!old) continue;
        unshelve(&catalog->interests, old);
        weir_table_remove(&subscriber->interests, weir_hash_word(old->id), old);
        free_interest(old);
    }
    WEIR_EACH (each, added) {
        if (find_interest(subscriber, (*each)->id)) {
            free_interest(*each);
        } else {
            shelve(catalog, subscriber, *each);
        }
    }
    added->count = 0;
    if (subscriber->interests.count == 0) close_subscriber(catalog, subscriber);
}

weir_status weir_interests_change(weir_catalog *catalog, weir_slice change, weir_error *error)
{
    weir_decoder in = {.rest = change};
    const uint64_t broker = weir_decode_word(&in);
    const size_t removal_count = weir_decode_length(&in);
    const weir_decoder removals = in;
    for (size_t i = 0; i < removal_count; i++) weir_decode_word(&in);
    interest_list added = {0};
    weir_status status = WEIR_OK;
    while (status == WEIR_OK && in.rest.length && !in.failed) {
        WEIR_PUSH(&added, WEIR_NEW(weir_interest));
        status = compile(weir_decode_bytes(&in), added.items[added.count - 1], error);
    }
    const weir_subscriber *known = weir_subscriber_find(&catalog->interests, broker);
    if (status == WEIR_OK && in.failed) {
        status = weir_fail(error, WEIR_DAMAGED,
                           "a change of another broker's subscriptions is cut short");
    } else if (status == WEIR_OK && known &&
               known->interests.count + added.count > INTERESTS_MAX + removal_count) {
        status = weir_fail(error, WEIR_TOO_LARGE, "a broker may have %d subscriptions at another",
                           INTERESTS_MAX);
    }
    if (status == WEIR_OK) apply(catalog, broker, removals, removal_count, &added);
    WEIR_EACH (each, &added) free_interest(*each);
    free(added.items);
    return status;
}

void weir_subscriber_save(const weir_subscriber *subscriber, weir_buffer *out)
{
    weir_encode_word(out, subscriber->broker);
    weir_encode_count(out, 0);
    size_t cursor = 0;
    for (const weir_interest *each; (each = weir_table_next(&subscriber->interests, &cursor));) {
        weir_encode_bytes(out, weir_buffer_slice(&each->bytes));
    }
}

void weir_interests_free(weir_interests *interests)
{
    size_t outer = 0;
    for (weir_subscriber *each; (each = weir_table_next(&interests->subscribers, &outer));) {
        size_t inner = 0;
        for (weir_interest *interest; (interest = weir_table_next(&each->interests, &inner));) {
            unshelve(interests, interest);
            free_interest(interest);
        }
        weir_table_free(&each->interests);
    }
    weir_table_free_all(&interests->subscribers);
    weir_table_free(&interests->indexes);
}

/* ---- Verdicts */

weir_slice weir_verdicts_as_note(weir_arena *arena, weir_slice verdicts)
{
    weir_buffer note = {.arena = arena};
    weir_put_text(&note, NOTE_START);
    for (size_t i = 0; i < verdicts.length; i++) weir_put_hex(&note, (uint8_t)verdicts.data[i], 2);
    weir_put_char(&note, '"');
    return weir_buffer_slice(&note);
}

weir_slice weir_verdicts_of_note(weir_arena *arena, weir_slice note)
{
    weir_buffer verdicts = {.arena = arena};
    if (!weir_slice_starts_with(note, WEIR_SLICE(NOTE_START))) return (weir_slice){0};
    uint64_t byte;
    for (note = weir_slice_after(note, strlen(NOTE_START)); weir_read_hex(note, 2, &byte);
         note = weir_slice_after(note, 2)) {
        weir_put_char(&verdicts, (char)byte);
    }
    return weir_buffer_slice(&verdicts);
}

void weir_encode_verdict(weir_buffer *out, weir_slice stream, uint64_t verdict,
                         const weir_rows *rows, size_t width)
{
    weir_encode_bytes(out, stream);
    weir_encode_word(out, verdict);
    weir_encode_bytes(out, weir_encode_rows(out->arena, rows, width));
}

bool weir_verdict_find(weir_arena *arena, weir_slice verdicts, uint64_t verdict, size_t width,
                       weir_rows *rows)
{
    for (weir_decoder in = {.rest = verdicts}; in.rest.length && !in.failed;) {
        weir_decode_bytes(&in);
        const bool is_it = weir_decode_word(&in) == verdict;
        weir_decoder terms = {.rest = weir_decode_bytes(&in)};
        if (!is_it) continue;
        *rows = weir_decode_rows(&terms, arena, width);
        if (!width) WEIR_ARENA_PUSH(arena, rows, WEIR_ARENA_NEW(arena, weir_term));
        return rows->count && !terms.failed;
    }
    return false;
}
