#include "engine/expiry.h"

#include <inttypes.h>

#include "engine/cascade.h"
#include "engine/monitoring.h"

enum { ENDED_AT_ONCE = 50000 };

typedef struct {
    weir_stream *stream;
    weir_slice key; /* Empty if the stream has no twin. */
    weir_time due;
} ending;

/* As with `silent`, the time that the broker or a source was down does not count. */
static ending first_of(const weir_engine *engine, weir_stream *stream, weir_time clock)
{
    const weir_definition *definition = stream->definition;
    const bool has_own_keys = definition->kind == WEIR_STREAM || definition->reasoning->key;
    const weir_twins *twins = has_own_keys ? weir_stream_twins(stream) : NULL;
    ending first = {stream, twins ? weir_twins_quietest(twins) : (weir_slice){0}, clock};
    if (first.key.length) {
        const weir_instant heard = weir_twins_times(twins, first.key)->heard;
        first.due = heard.clock + weir_engine_instant(engine, stream).downtime - heard.downtime;
    }
    first.due += weir_definition_expire(definition);
    return first;
}

static ending first_of_all(const weir_engine *engine, weir_time clock)
{
    ending first = {.due = WEIR_NEVER};
    WEIR_EACH (stream, &engine->catalog.expiring) {
        const ending own = first_of(engine, *stream, clock);
        if (own.due < first.due) first = own;
    }
    return first;
}

static void end(weir_engine *engine, const weir_sink *sink, const ending *due)
{
    weir_arena *arena = &engine->scratch;
    const weir_arena mark = *arena;
    weir_portrait last;
    weir_twins_portray(weir_stream_twins(due->stream), weir_arena_copy(arena, due->key), arena,
                       &last);
    if (due->due > engine->clock) engine->clock = due->due;
    const weir_slice id = /* A stream gives its own. */
        weir_stream_spec_of(due->stream) ? (weir_slice){0}
                                         : weir_arena_format(arena, "%016" PRIx64 "-%" PRIu64,
                                                             engine->broker, engine->sequence + 1);
    weir_cascade(engine, sink, due->stream,
                 &(weir_event){.kind = WEIR_DELETE,
                               .id = id,
                               .key = last.event.key,
                               .twin = last.event.twin,
                               .time = last.times.time + engine->clock - last.times.arrival,
                               .source = due->stream->name,
                               .via = weir_arena_format(arena, "%s ", due->stream->name.data)});
    weir_arena_rewind(arena, mark);
}

void weir_expire_twins(weir_engine *engine, const weir_sink *sink, weir_time clock)
{
    weir_catalog *catalog = &engine->catalog;
    for (size_t count = 0; catalog->next_expiry <= clock; count++) {
        if (count == ENDED_AT_ONCE && !engine->is_historic) {
            engine->has_backlog = true;
            return;
        }
        ending first = first_of_all(engine, clock);
        if (first.due <= clock) { /* What its timers send may move any twin. */
            weir_monitors_advance(engine, sink, first.due, false);
            first = first_of_all(engine, clock);
        }
        catalog->next_expiry = first.due;
        if (!first.stream || first.due > clock) return;
        if (weir_share_has(engine->share, first.key)) {
            end(engine, sink, &first);
        } else { /* A replica goes when its own engine says so. */
            weir_twins_renew(weir_stream_twins(first.stream), first.key,
                             (weir_instant){clock, engine->downtime + first.stream->outage});
        }
    }
}
