/* What brokers say to one another. The numbers and strings are those of base/codec.h.
 *
 *     frame        kind:count content:bytes
 *     1 hello      version:count broker:word. It comes first, once. The version is the highest
 *                  that the sender speaks, and both use the lower of the two.
 *     2 advert     broker:word edition:count name:bytes count, that many neighbours as words,
 *                  has_more_streams:count, then up to the end its streams' names as bytes. Such a
 *                  name and a trait is also among them, if the stream has that.
 *     3 reflect    up to the end: stream:bytes narrowing:bytes. The other end is to pull these.
 *     4 letter     to:word from:word hops left:count, then a frame of the kinds below
 *
 *     5 pull       feed:word after:count wants_answer:count, then for feed 0 the digest:word of the
 *                  interests, and for any other stream:bytes narrowing:bytes
 *     6 events     feed:word after:count until:count digest:word has_gap:count waiting:count,
 *                  then up to the end: note:bytes event:bytes
 *     7 held       up to the end, the ids of the interests that it has, which are not those wanted
 *     8 interests  a change (engine/interests.h), without its broker
 *     9 problem    feed:word text:bytes
 *
 * A narrowing is any number of subscriptions' definitions. A kind that is not known is passed over.
 */
#pragma once

#include "base/codec.h"

enum { WEIR_PROTOCOL_VERSION = 1 };

#define WEIR_HAS_POSITIONS ":position"
#define WEIR_HAS_STEPS ":epcis"

typedef enum {
    WEIR_FRAME_HELLO = 1,
    WEIR_FRAME_ADVERT,
    WEIR_FRAME_REFLECT,
    WEIR_FRAME_LETTER,
    WEIR_FRAME_PULL,
    WEIR_FRAME_EVENTS,
    WEIR_FRAME_HELD,
    WEIR_FRAME_INTERESTS,
    WEIR_FRAME_PROBLEM,
} weir_frame_kind;

static inline void weir_encode_frame(weir_buffer *out, weir_frame_kind kind, weir_slice content)
{
    weir_encode_count(out, kind);
    weir_encode_bytes(out, content);
}
