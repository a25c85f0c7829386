#include "cluster/tap.h"

#include <inttypes.h>
#include <sys/eventfd.h>
#include <unistd.h>

void weir_tap_open(weir_tap *tap, weir_courier *reader, weir_slice topic, uint32_t partition,
                   int64_t offset, rd_kafka_queue_t *queue)
{
    *tap = (weir_tap){weir_courier_topic(reader, topic), (int32_t)partition, offset};
    rd_kafka_consume_start_queue(tap->topic, tap->partition, offset, queue);
}

void weir_tap_shut(weir_tap *tap)
{
    if (tap->topic) rd_kafka_consume_stop(tap->topic, tap->partition);
    tap->topic = NULL;
}

weir_status weir_tap_pass(weir_tap *tap, const rd_kafka_message_t *message, bool *is_record,
                          weir_error *error)
{
    const rd_kafka_resp_err_t code = message->err;
    *is_record = !code && tap->topic && message->offset >= tap->position;
    if (*is_record) tap->position = message->offset + 1;
    if (code == RD_KAFKA_RESP_ERR__PARTITION_EOF && message->offset > tap->position) {
        tap->position = message->offset;
    }
    if (!tap->topic || (code != RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET &&
                        code != RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE)) {
        return WEIR_OK;
    }
    return weir_fail(error, WEIR_GONE,
                     "partition %" PRId32 " of the topic %s no longer has offset %" PRId64,
                     tap->partition, rd_kafka_topic_name(tap->topic), tap->position);
}

int64_t weir_tap_oldest(const weir_tap *tap, const weir_courier *reader)
{
    int64_t oldest = 0;
    rd_kafka_get_watermark_offsets(reader->handle, rd_kafka_topic_name(tap->topic), tap->partition,
                                   &oldest, &(int64_t){0});
    return oldest < 0 ? 0 : oldest;
}

/* ---- Draining */

static weir_status take_message(const weir_drain *drain, rd_kafka_message_t *message,
                                weir_error *error)
{
    const size_t index = drain->count > 1 ? (size_t)message->partition : 0;
    bool is_record = false;
    weir_status status = index < drain->count
                             ? weir_tap_pass(&drain->taps[index], message, &is_record, error)
                             : WEIR_OK;
    if (is_record) status = drain->take(drain->context, message, error);
    rd_kafka_message_destroy(message);
    return status;
}

weir_status weir_drain_some(const weir_drain *drain, bool *is_empty, weir_error *error)
{
    enum { BYTES_AT_ONCE = 4 << 20, OVERHEAD = 64 };
    rd_kafka_poll(drain->reader->handle, 0);
    *is_empty = false;
    for (size_t size = 0; size < BYTES_AT_ONCE;) {
        rd_kafka_message_t *message = rd_kafka_consume_queue(drain->queue, 0);
        *is_empty = !message;
        if (!message) break;
        size += message->len + OVERHEAD;
        WEIR_TRY(take_message(drain, message, error));
    }
    return WEIR_OK;
}

weir_status weir_drain_to(const weir_drain *drain, int64_t end, weir_time patience,
                          weir_error *error)
{
    for (weir_time deadline = weir_steady_clock() + patience; drain->taps->position < end;) {
        rd_kafka_message_t *message = rd_kafka_consume_queue(drain->queue, 100);
        if (message && !message->err) deadline = weir_steady_clock() + patience;
        if (message) WEIR_TRY(take_message(drain, message, error));
        if (drain->taps->position < end &&
            (weir_steady_clock() > deadline || drain->reader->node->is_stopping)) {
            rd_kafka_poll(drain->reader->handle, 0);
            return weir_courier_fail(drain->reader, error, "read a topic to its end",
                                     rd_kafka_topic_name(drain->taps->topic));
        }
    }
    return WEIR_OK;
}

/* ---- On the loop */

static void on_ring(evutil_socket_t socket, short what, void *context)
{
    (void)what;
    const weir_bell *bell = context;
    eventfd_read(socket, &(eventfd_t){0});
    if (!bell->serve(bell->context)) eventfd_write(socket, 1);
}

void weir_bell_hang(weir_bell *bell, struct event_base *loop)
{
    bell->signal = eventfd(1, EFD_NONBLOCK | EFD_CLOEXEC);
    bell->ready =
        weir_allocated(event_new(loop, bell->signal, EV_READ | EV_PERSIST, on_ring, bell));
    event_add(bell->ready, NULL);
    if (bell->queue) {
        rd_kafka_queue_io_event_enable(bell->queue, bell->signal, &(eventfd_t){1},
                                       sizeof(eventfd_t));
    }
}

void weir_bell_remove(weir_bell *bell)
{
    if (!bell->ready) return;
    if (bell->queue) rd_kafka_queue_io_event_enable(bell->queue, -1, NULL, 0);
    event_free(bell->ready);
    close(bell->signal);
    bell->ready = NULL;
}
