/* Takes messages in: all of one, or nothing of it.
 *
 * An event that was put together from several messages is the exception. Its earlier parts have
 * been acknowledged, so if it proves bad it goes to `rejects`, and the message that completed it is
 * taken. */
#pragma once

#include "engine/engine.h"

/* These apply an entry of their kind. See weir_engine_step. */
weir_status weir_publish(weir_engine *engine, weir_entry *entry, const weir_sink *sink,
                         weir_receipt *receipt, weir_error *error);
weir_status weir_replay_intake(weir_engine *engine, const weir_entry *entry, weir_error *error);
