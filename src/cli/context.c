/* weir context: gives weir a JSON-LD context, for this user's commands and for a running broker. */
#include <stdio.h>

#include "base/text.h"
#include "cli/client.h"
#include "cli/context_folder.h"
#include "cli/input.h"
#include "syntax/json.h"

enum { DOWNLOAD_MAX = 16 << 20, REDIRECTS_MAX = 10, DOWNLOAD_SECONDS_MAX = 60 };

typedef struct {
    weir_arguments *arguments;
    weir_client client;
    weir_error error;
} task;

static size_t on_data(const char *bytes, size_t size, size_t count, void *body)
{
    weir_put(body, (weir_slice){bytes, size * count});
    return ((weir_buffer *)body)->length <= DOWNLOAD_MAX ? size * count : 0;
}

static weir_status download(task *self, weir_context_document *document)
{
    weir_buffer body = {.arena = &self->arguments->arena};
    struct curl_slist *headers =
        curl_slist_append(NULL, "Accept: application/ld+json, application/json;q=0.9");
    CURL *curl = self->client.curl;
    curl_easy_setopt(curl, CURLOPT_URL, document->url.data);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)REDIRECTS_MAX);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)DOWNLOAD_SECONDS_MAX);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
    const CURLcode result = curl_easy_perform(curl);
    curl_slist_free_all(headers);
    document->text = weir_skip_bom(weir_buffer_slice(&body));
    if (result == CURLE_OK) return WEIR_OK;
    return weir_fail(
        &self->error, WEIR_IO_FAILED,
        "cannot download %.*s: %s; save it by other means, and name the file after the URL",
        WEIR_SHOW(document->url),
        body.length > DOWNLOAD_MAX ? "it is over 16 MB" : curl_easy_strerror(result));
}

/* That no broker is running is a failure only if the user has named one. `*is_told` says if one
 * was. */
static weir_status tell_broker(task *self, const char *method, const char *path, weir_slice body,
                               bool *is_told)
{
    *is_told = false;
    if (weir_flag_value(self->arguments, "local")) return WEIR_OK;
    const char *url = weir_flag_value(self->arguments, "url");
    if (!url) url = getenv("WEIR_URL");
    const weir_status status = weir_client_call(
        &self->client, &(weir_call_options){.method = method, .path = path, .body = body},
        &self->error);
    *is_told = status == WEIR_OK;
    return status == WEIR_IO_FAILED && self->client.status == 0 && !(url && *url) ? WEIR_OK
                                                                                  : status;
}

static const char *path_for(task *self, weir_slice url)
{
    return weir_client_path(&self->arguments->arena, "contexts", url, "");
}

static weir_status add(task *self)
{
    const weir_slices *operands = &self->arguments->operands;
    weir_context_document document = {.url = operands->items[1]};
    const char *file = operands->count > 2 ? operands->items[2].data : NULL;
    WEIR_TRY(file ? weir_read_file(&self->arguments->arena, file, &document.text, &self->error)
                  : download(self, &document));
    if (weir_context_check(document, &self->error) != WEIR_OK) {
        if (self->error.position.line) self->error.file = file ? file : document.url.data;
        return self->error.status;
    }
    bool is_told;
    WEIR_TRY(tell_broker(self, "PUT", path_for(self, document.url), document.text, &is_told));
    const bool is_saved = weir_context_folder_write(document, &self->error) == WEIR_OK;
    if (!is_saved && !is_told) return self->error.status;
    if (!is_saved) fprintf(stderr, "note: %s\n", self->error.message);
    printf("Added %s", document.url.data);
    if (is_told) {
        printf(" to the broker at %.*s%s", WEIR_SHOW(self->client.url), is_saved ? ", and" : "");
    }
    puts(is_saved ? " for the commands that you run from now on." : ".");
    return WEIR_OK;
}

static weir_status remove_context(task *self)
{
    const weir_slice url = self->arguments->operands.items[1];
    bool is_told;
    const weir_status status =
        tell_broker(self, "DELETE", path_for(self, url), (weir_slice){0}, &is_told);
    if (status != WEIR_OK && status != WEIR_NOT_FOUND) return status;
    const weir_status removed =
        weir_context_folder_write((weir_context_document){.url = url}, &self->error);
    return is_told && removed == WEIR_NOT_FOUND ? WEIR_OK : removed;
}

static weir_status list(task *self)
{
    weir_arena *arena = &self->arguments->arena;
    bool is_told;
    WEIR_TRY(tell_broker(self, "GET", "/contexts", (weir_slice){0}, &is_told));
    for (weir_slice lines = weir_buffer_slice(&self->client.reply); is_told && lines.length;) {
        weir_tree *fields;
        WEIR_TRY(weir_client_parse(arena, weir_slice_split(&lines, '\n'), &fields, &self->error));
        printf("broker  %s\n", weir_arena_copy(arena, weir_field_text(fields, "url")).data);
    }
    weir_contexts saved = {0};
    const weir_status status = weir_context_folder_read(&saved, &self->error);
    const weir_context_documents all = weir_contexts_list(&saved, arena);
    WEIR_EACH (document, &all) printf("local   %s\n", document->url.data);
    weir_contexts_free(&saved);
    return status;
}

static int manage(weir_arguments *arguments)
{
    const weir_slice word = arguments->operands.items[0];
    const size_t count = arguments->operands.count;
    weir_status (*act)(task *) = weir_slice_is(word, "add") && count > 1   ? add
                                 : weir_slice_is(word, "rm") && count == 2 ? remove_context
                                 : weir_slice_is(word, "ls") && count == 1 ? list
                                                                           : NULL;
    if (!act) {
        return weir_usage_error(arguments, "it needs one of: %s", arguments->command->operands);
    }
    task self = {.arguments = arguments,
                 .client = weir_client_open(weir_flag_value(arguments, "url"))};
    const weir_status status = act(&self);
    weir_client_close(&self.client);
    return status == WEIR_OK ? WEIR_EXIT_OK : weir_report(NULL, &self.error, WEIR_EXIT_FAILED);
}

const weir_command weir_context_command = {
    .name = "context",
    .operands = "add URL [FILE] | ls | rm URL",
    .summary =
        "Give weir a JSON-LD context, from a file or else from its URL; or list or remove them",
    .example = "weir context add https://schema.org/ schemaorg.jsonld",
    .flags =
        (const weir_flag[]){
            WEIR_URL_FLAG,
            {"local", NULL, "leave any running broker out of it", 0, false},
            {0},
        },
    .least_operands = 1,
    .most_operands = 3,
    .run = manage,
};
