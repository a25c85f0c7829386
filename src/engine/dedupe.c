#include "engine/dedupe.h"

static uint64_t hash_of(weir_digest identity)
{
    return weir_hash_pair(identity.high, identity.low);
}

const weir_sighting *weir_dedupe_find(const weir_dedupe *dedupe, weir_digest identity,
                                      weir_time since)
{
    weir_probe probe = weir_table_probe(&dedupe->table, hash_of(identity));
    for (const weir_sighting *sighting; (sighting = weir_probe_next(&probe));) {
        if (weir_digest_equal(sighting->identity, identity) && sighting->arrival > since) {
            return sighting;
        }
    }
    return NULL;
}

void weir_dedupe_add(weir_dedupe *dedupe, weir_sighting sighting)
{
    weir_sighting *added = weir_allocate(sizeof *added);
    *added = sighting;
    added->next = NULL;
    weir_table_add(&dedupe->table, hash_of(added->identity), added);
    *(dedupe->oldest ? &dedupe->newest->next : &dedupe->oldest) = added;
    dedupe->newest = added;
}

void weir_dedupe_forget(weir_dedupe *dedupe, weir_time time)
{
    while (dedupe->oldest && dedupe->oldest->arrival <= time) {
        weir_sighting *forgotten = dedupe->oldest;
        dedupe->oldest = forgotten->next;
        weir_table_remove(&dedupe->table, hash_of(forgotten->identity), forgotten);
        free(forgotten);
    }
}

void weir_dedupe_free(weir_dedupe *dedupe)
{
    weir_table_free_all(&dedupe->table);
    *dedupe = (weir_dedupe){0};
}

void weir_dedupe_save(const weir_dedupe *dedupe, weir_buffer *out)
{
    weir_encode_count(out, dedupe->table.count);
    for (const weir_sighting *sighting = dedupe->oldest; sighting; sighting = sighting->next) {
        weir_encode_word(out, sighting->identity.high);
        weir_encode_word(out, sighting->identity.low);
        weir_encode_word(out, sighting->content);
        weir_encode_signed(out, sighting->arrival);
    }
}

void weir_dedupe_load(weir_dedupe *dedupe, weir_decoder *in)
{
    for (size_t count = weir_decode_length(in); count > 0 && !in->failed; count--) {
        weir_sighting sighting = {0};
        sighting.identity.high = weir_decode_word(in);
        sighting.identity.low = weir_decode_word(in);
        sighting.content = weir_decode_word(in);
        sighting.arrival = weir_decode_time(in);
        weir_dedupe_add(dedupe, sighting);
    }
}
