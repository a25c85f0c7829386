/* Talks to a broker over HTTP. */
#pragma once

#include <curl/curl.h>

#include "base/buffer.h"
#include "cli/command.h"
#include "syntax/tree.h"

#define WEIR_URL_FLAG                                                                              \
    {                                                                                              \
        "url", "URL", "the broker (default $WEIR_URL, or http://127.0.0.1:7480)", 0, false         \
    }

#define WEIR_JSON_FLAG                                                                             \
    {                                                                                              \
        "json", NULL, "print the broker's answer as it is", 0, false                               \
    }

typedef struct {
    CURL *curl;
    weir_slice url;
    weir_buffer reply; /* The body of the last one. */
    long status;       /* Its HTTP status; 0 if there was none. */
} weir_client;

/* `url` may be NULL, for the default. */
weir_client weir_client_open(const char *url);
void weir_client_close(weir_client *client);

typedef struct {
    const char *method;
    const char *path;       /* With its query, already encoded. */
    const char *headers[3]; /* Whole lines. Any may be NULL. */
    weir_slice body;
    /* If set, it gets a successful reply as it comes, and consumes from it what it has dealt with.
     * It returns false to hang up. */
    bool (*receive)(void *context, weir_buffer *reply);
    void *context;
} weir_call_options;

/* Fails with WEIR_IO_FAILED if the broker cannot be reached or cannot serve just now, which is
 * worth another try. For any other error it gives the broker's message and position. */
weir_status weir_client_call(weir_client *client, const weir_call_options *call, weir_error *error);

/* The same, and parses the reply, all in `arena`. */
weir_status weir_client_fetch(weir_client *client, const weir_call_options *call, weir_arena *arena,
                              weir_tree **answer, weir_error *error);

/* One of the last reply's, until the next call; empty if it had none. */
weir_slice weir_client_header(const weir_client *client, const char *name);

/* Parses JSON from the broker. The tree points into `json`. */
weir_status weir_client_parse(weir_arena *arena, weir_slice json, weir_tree **tree,
                              weir_error *error);

/* Fills in `error` from the broker's application/problem+json, and returns its status. */
weir_status weir_client_problem(weir_slice json, long http_status, weir_error *error);

/* A field's text, or an empty slice. */
weir_slice weir_field_text(const weir_tree *map, const char *name);

/* "/COLLECTION/NAME" and `rest`, with the name percent-encoded. */
const char *weir_client_path(weir_arena *arena, const char *collection, weir_slice name,
                             const char *rest);
