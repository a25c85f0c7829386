/* What went wrong, and where. */
#pragma once

#include <stdarg.h>

#include "base/slice.h"

typedef enum {
    WEIR_OK,
    WEIR_BAD_INPUT,   /* Malformed, or well-formed and meaningless. */
    WEIR_TOO_LARGE,   /* Past a limit. */
    WEIR_UNSUPPORTED, /* A format that weir does not read or write. */
    WEIR_NOT_FOUND,
    WEIR_CONFLICT,
    WEIR_FORBIDDEN,
    WEIR_OUTDATED, /* It is no longer as the asker has it. */
    WEIR_GONE,     /* Retention took it. */
    WEIR_DISK_FULL,
    WEIR_IO_FAILED,
    WEIR_DAMAGED,    /* Stored bytes fail their checksum, or make no sense. */
    WEIR_NOT_SERVED, /* By a cluster. */
} weir_status;

typedef struct {
    uint32_t line, column; /* From 1, columns in characters; 0 when no position applies. */
} weir_position;

#define WEIR_NOWHERE ((weir_position){0, 0})

typedef struct {
    weir_status status;
    weir_position position;
    const char *file;  /* Borrowed. NULL means the text that the caller passed in. */
    char message[400]; /* Inline, so reporting a failure never allocates. */
} weir_error;

/* These fill in `error` and return `status`, so that failing is one statement. */
#define weir_fail_at(error, position, status, ...)                                                 \
    (weir_error_set(error, position, status, __VA_ARGS__), (status))
#define weir_fail(error, status, ...) weir_fail_at(error, WEIR_NOWHERE, status, __VA_ARGS__)

__attribute__((format(printf, 4, 5))) void weir_error_set(weir_error *error, weir_position position,
                                                          weir_status status, const char *format,
                                                          ...);
__attribute__((format(printf, 4, 0))) void weir_error_set_list(weir_error *error,
                                                               weir_position position,
                                                               weir_status status,
                                                               const char *format, va_list list);

/* Puts "CONTEXT: " before the message. */
__attribute__((format(printf, 2, 3))) void weir_error_prefix(weir_error *error, const char *format,
                                                             ...);

/* Returns from the calling function unless `call` gives WEIR_OK. */
#define WEIR_TRY(call)                                                                             \
    do {                                                                                           \
        const weir_status tried = (call);                                                          \
        if (tried != WEIR_OK) return tried;                                                        \
    } while (0)

/* The position just after `text`, if that begins at `start`. */
weir_position weir_position_after(weir_position start, weir_slice text);

/* Works out the positions of places that are asked for in order, counting each byte once. */
typedef struct {
    const char *counted;
    weir_position position; /* Of that byte. */
} weir_locator;

static inline weir_position weir_locate(weir_locator *locator, const char *at)
{
    locator->position =
        weir_position_after(locator->position, weir_slice_between(locator->counted, at));
    locator->counted = at;
    return locator->position;
}

/* Finds the word that a misspelling was meant to be. Start with only `typed` set. */
typedef struct {
    weir_slice typed, best;
    size_t distance;
    char phrase[128];
} weir_suggestion;

void weir_suggestion_offer(weir_suggestion *suggestion, weir_slice word);

/* "; did you mean `WORD`?", or "" if no word offered was near enough. */
const char *weir_suggestion_phrase(weir_suggestion *suggestion);
