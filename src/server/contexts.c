/* The routes for JSON-LD contexts. */
#include "base/text.h"
#include "server/request.h"
#include "syntax/json.h"

static weir_status find(weir_request *request, const weir_context_document **document)
{
    *document = weir_contexts_find(&weir_request_engine(request)->contexts, request->segments[1]);
    if (*document) return WEIR_OK;
    return weir_fail(&request->error, WEIR_NOT_FOUND, "there is no context `%.*s`",
                     WEIR_SHOW(request->segments[1]));
}

static weir_status apply(weir_request *request, weir_slice text, unsigned status)
{
    weir_context_document document = {.url = request->segments[1], .text = text};
    weir_entry entry = {.kind = WEIR_ENTRY_CONTEXTS, .contexts = {.documents = {&document, 1, 1}}};
    WEIR_TRY(weir_request_apply(request, &entry, NULL));
    return weir_reply(request, status, NULL, NULL);
}

weir_status weir_handle_list_contexts(weir_request *request)
{
    const weir_context_documents all =
        weir_contexts_list(&weir_request_engine(request)->contexts, &request->arena);
    weir_buffer body = {0};
    WEIR_EACH (document, &all) {
        weir_put_char(&body, '{');
        weir_put_json_text_field(&body, "url", document->url);
        weir_put_json_count_field(&body, "bytes", document->text.length);
        weir_put_text(&body, "}\n");
    }
    return weir_reply(request, MHD_HTTP_OK, weir_format_media_type(WEIR_NDJSON), &body);
}

weir_status weir_handle_get_context(weir_request *request)
{
    const weir_context_document *document;
    WEIR_TRY(find(request, &document));
    weir_buffer body = {0};
    weir_put(&body, document->text);
    return weir_reply(request, MHD_HTTP_OK, weir_format_media_type(WEIR_JSONLD), &body);
}

weir_status weir_handle_put_context(weir_request *request)
{
    const weir_context_document document = {.url = request->segments[1],
                                            .text = weir_skip_bom(request->text)};
    const bool existed = weir_contexts_find(&weir_request_engine(request)->contexts, document.url);
    WEIR_TRY(weir_context_check(document, &request->error));
    return apply(request, document.text, existed ? MHD_HTTP_NO_CONTENT : MHD_HTTP_CREATED);
}

weir_status weir_handle_delete_context(weir_request *request)
{
    const weir_context_document *document;
    WEIR_TRY(find(request, &document));
    return apply(request, (weir_slice){0}, MHD_HTTP_NO_CONTENT);
}
