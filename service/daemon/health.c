#include "service/daemon/health.h"

#include <string.h>

static enum MHD_Result give_metrics(http_request *asked, const health_pages *pages)
{
    wire_buffer text = {0};
    bool with_names =
        pages->is_public || users_admit(http_descriptor(asked), pages->group, NULL) == COLLIDE_OK;
    service_write_metrics(pages->logic, with_names, &text);
    enum MHD_Result result =
        text.failed ? http_say(asked, MHD_HTTP_SERVICE_UNAVAILABLE, "out of memory\n")
                    : http_respond(asked, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
                                   text.data, text.size);
    wire_buffer_free(&text);
    return result;
}

static enum MHD_Result answer(void *context, http_request *asked, const char *path)
{
    const health_pages *pages = context;
    if (strcmp(path, "/healthz") == 0)
        return service_is_stuck(pages->logic)
                   ? http_say(asked, MHD_HTTP_SERVICE_UNAVAILABLE, "a worker is stuck\n")
                   : http_say(asked, MHD_HTTP_OK, "ok\n");
    if (strcmp(path, "/metrics") == 0)
        return give_metrics(asked, pages);
    return http_say(asked, MHD_HTTP_NOT_FOUND, "there are /healthz and /metrics\n");
}

collide_status health_start(int listener, health_pages *pages, http_server **started,
                            collide_error *error)
{
    return http_start(listener, &(http_options){.answer = answer, .context = pages}, started,
                      error);
}
