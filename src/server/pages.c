/* The routes that are the same for every broker, and so need no token: the console's files, and the
 * descriptions of the routes and the config. */
#include "base/embedded.h"
#include "server/descriptions.h"
#include "server/request.h"

/* The page runs its own scripts alone, talks only to this broker, and cannot turn text into markup.
 */
#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "            \
    "require-trusted-types-for 'script'; trusted-types 'none'"

static const char *media_type_of(weir_slice name)
{
    return weir_slice_ends_with(name, WEIR_SLICE(".js"))    ? "text/javascript; charset=utf-8"
           : weir_slice_ends_with(name, WEIR_SLICE(".css")) ? "text/css; charset=utf-8"
           : weir_slice_ends_with(name, WEIR_SLICE(".svg")) ? "image/svg+xml"
                                                            : "text/html; charset=utf-8";
}

weir_status weir_handle_console(weir_request *request)
{
    const weir_slice name =
        request->segment_count ? request->segments[1] : WEIR_SLICE("index.html");
    const weir_embedded_file *file = weir_embedded_find("console", name);
    if (!file) {
        return weir_fail(&request->error, WEIR_NOT_FOUND,
                         "the console has no such file; it is at /");
    }
    weir_buffer body = {0};
    weir_put(&body, file->text);
    weir_reply(request, MHD_HTTP_OK, media_type_of(name), &body);
    weir_reply_header(request, "Content-Security-Policy", POLICY);
    weir_reply_header(request, "Cache-Control", "no-cache");
    return WEIR_OK;
}

weir_status weir_handle_api_description(weir_request *request)
{
    weir_buffer body = {0};
    weir_put_api_description(&body);
    return weir_reply(request, MHD_HTTP_OK, "application/json", &body);
}

weir_status weir_handle_config_schema(weir_request *request)
{
    weir_buffer body = {0};
    weir_put_config_schema(&body);
    return weir_reply(request, MHD_HTTP_OK, "application/schema+json", &body);
}
