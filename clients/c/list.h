/* A circular, doubly linked list, whose head is a link with no item. musl has no <sys/queue.h>. */
#ifndef CLIENTS_C_LIST_H
#define CLIENTS_C_LIST_H

#include <stddef.h>

/* It must be the first member of its item. */
typedef struct list_link {
    struct list_link *next, *previous;
} list_link;

static inline void list_init(list_link *head)
{
    *head = (list_link){head, head};
}

static inline void list_append(list_link *head, list_link *added)
{
    *added = (list_link){head, head->previous};
    head->previous->next = added;
    head->previous = added;
}

static inline void list_remove(list_link *removed)
{
    removed->previous->next = removed->next;
    removed->next->previous = removed->previous;
}

/* These give an item, or NULL at the end. */
static inline void *list_next(const list_link *head, const list_link *link)
{
    return link->next == head ? NULL : link->next;
}

static inline void *list_first(const list_link *head)
{
    return list_next(head, head);
}

#endif
