#include "clients/tools/ctl/session.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>

static bool run(ctl *c, int count, char **arguments)
{
    if (!parse_arguments(c, count, arguments))
        return false;
    if (ctl_switch(c, "version"))
        return puts("collidectl " COLLIDE_VERSION) >= 0;
    if (!c->command || ctl_switch(c, "help")) {
        print_help(c->command);
        return true;
    }
    return c->command->run(c);
}

int main(int count, char **arguments)
{
    /* Tags are UTF-8 whatever the terminal is, and columns are measured in it. */
    setlocale(LC_CTYPE, "C.UTF-8");
    catch_interrupts();

    ctl c = {0};
    bool done = run(&c, count - 1, arguments + 1);
    ctl_progress_end(&c);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        /* A reader such as head may stop when it likes. */
        if (!ctl_interrupted())
            done = ctl_fail(&c, "cannot write the output: %s", strerror(errno));
    }
    ctl_disconnect(&c);
    for (size_t i = 0; i < c.options.count; i++)
        free(c.options.items[i].value);
    array_free(&c.options);
    array_free(&c.operands);
    if (!done)
        pass_on_interrupt();
    return done ? EXIT_SUCCESS : c.misused ? EXIT_MISUSE : EXIT_FAILURE;
}
