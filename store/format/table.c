#include "store/format/table.h"

#include "proto/base/prefetch.h"

#include <string.h>

#define SPARE_RECORDS 8
#define PAGES_AHEAD 2
#define FEW_RECORDS 256

static table_key key_of(const table *records, const void *record)
{
    const uint64_t *words = record;
    return (table_key){words[0], records->paired ? words[1] : 0};
}

static uint64_t major_of(const void *record)
{
    return *(const uint64_t *)record;
}

static bool is_below(table_key key, table_key other)
{
    /* The sum wraps only for a key that no record has, and then it is just not found. */
    return key.major < other.major + (key.minor < other.minor);
}

static size_t index_of(const table_cursor *cursor)
{
    const table *records = cursor->of;
    size_t offset = (size_t)((char *)cursor->record - records->pages.items[cursor->page].records);
    return (uint32_t)offset / (uint32_t)records->record_size;
}

void table_clear(table *records)
{
    for (size_t i = 0; i < records->pages.count; i++)
        free(records->pages.items[i].records);
    array_free(&records->pages);
    records->count = 0;
}

table_cursor table_cursor_at(const table *records, size_t page, size_t index)
{
    if (page < records->pages.count && index == records->pages.items[page].count) {
        page++;
        index = 0;
    }
    if (page >= records->pages.count)
        return (table_cursor){.of = records, .page = page};
    const table_page *found = &records->pages.items[page];
    bool is_last = page + 1 == records->pages.count;
    return (table_cursor){
        .of = records,
        .page = page,
        .record = found->records + index * records->record_size,
        .page_end = found->records + found->count * records->record_size,
        .next_major = is_last ? UINT64_MAX : found[1].first.major,
        .ahead = is_last ? 0 : (uintptr_t)found[1].records - (uintptr_t)found->records,
    };
}

/* The last page, from `page` on, that does not start above the key. */
static size_t gallop_to_page(const table *records, size_t page, table_key key)
{
    const table_page *pages = records->pages.items;
    size_t stride = 1;
    while (page + stride < records->pages.count && !is_below(key, pages[page + stride].first)) {
        page += stride;
        stride *= 2;
    }
    while ((stride /= 2) > 0)
        if (page + stride < records->pages.count && !is_below(key, pages[page + stride].first))
            page += stride;
    return page;
}

/* These two give the first record of the cursor's page that is not below the key, or its end. */
static char *search_ids(const table_cursor *cursor, uint64_t id)
{
    size_t size = cursor->of->record_size;
    char *at = cursor->record;
    size_t count = (uint32_t)(cursor->page_end - at) / (uint32_t)size;
    const table_page *page = &cursor->of->pages.items[cursor->page];
    uint64_t guess = id - page->first.major;
    if (guess < page->count && page->records + guess * size >= at &&
        major_of(page->records + guess * size) == id)
        return page->records + guess * size;

    for (size_t half; (half = count / 2) > 0; count -= half)
        at += half * size & -(size_t)(major_of(at + (half - 1) * size) < id);
    return at + (size & -(size_t)(major_of(at) < id));
}

/* Pages of pairs are short, and most seeks end a few records on. */
static char *search_pairs(const table_cursor *cursor, table_key key)
{
    const table *records = cursor->of;
    char *at = cursor->record;
    while (at < cursor->page_end && major_of(at) < key.major)
        at += records->record_size;
    while (at < cursor->page_end && is_below(key_of(records, at), key))
        at += records->record_size;
    return at;
}

PREFETCHER void prefetch_page(const table *records, size_t page)
{
    if (page >= records->pages.count)
        return;
    const table_page *wanted = &records->pages.items[page];
    prefetch_bytes(wanted->records, wanted->count * records->record_size);
}

void *table_seek(table_cursor *cursor, table_key key)
{
    const table *records = cursor->of;
    if (!cursor->record)
        return NULL;
    size_t page = gallop_to_page(records, cursor->page, key);
    /* A search among pairs reads several lines, one after another. If the seeks are close, the
     * pages to come are fetched meanwhile. */
    if (records->paired && page - cursor->page <= PAGES_AHEAD)
        for (size_t passed = cursor->page; passed < page; passed++)
            prefetch_page(records, passed + 1 + PAGES_AHEAD);
    if (page != cursor->page)
        *cursor = table_cursor_at(records, page, 0);
    cursor->record = records->paired ? search_pairs(cursor, key) : search_ids(cursor, key.major);
    if (cursor->record == cursor->page_end) {
        *cursor = table_cursor_at(records, page + 1, 0);
        return NULL;
    }
    return is_below(key, key_of(records, cursor->record)) ? NULL : cursor->record;
}

void table_fetch_ahead(const table *records, const void *items, size_t count, size_t item_size)
{
    size_t at = 0;
    for (size_t i = 0; i < count && records->pages.count > 0; i++) {
        uint64_t id = major_of((const char *)items + i * item_size);
        at = gallop_to_page(records, at, (table_key){.major = id});
        const table_page *page = &records->pages.items[at];
        uint64_t guess = id - page->first.major;
        const char *record =
            page->records + (guess < page->count ? guess : page->count / 2) * records->record_size;
        __builtin_prefetch(record);
        __builtin_prefetch(record + CACHE_LINE_BYTES);
        __builtin_prefetch(record + records->record_size);
    }
}

void table_fetch_if_small(const table *records)
{
    for (size_t page = 0; records->count <= FEW_RECORDS && page < records->pages.count; page++)
        prefetch_page(records, page);
}

void table_skip(table_cursor *cursor, size_t count)
{
    if (!cursor->record)
        return;
    const table *records = cursor->of;
    size_t page = cursor->page;
    size_t index = index_of(cursor) + count;
    while (page < records->pages.count && index >= records->pages.items[page].count)
        index -= records->pages.items[page++].count;
    *cursor = table_cursor_at(records, page, index);
}

size_t table_distance(const table_cursor *from, const table_cursor *to)
{
    if (to->page > from->page + 1)
        return SIZE_MAX;
    size_t passed = to->page == from->page ? 0 : from->of->pages.items[from->page].count;
    return passed + index_of(to) - index_of(from);
}

static bool resize_page(const table *records, table_page *page, uint32_t capacity)
{
    char *moved = realloc(page->records, capacity * records->record_size);
    if (!moved)
        return false;
    page->records = moved;
    page->capacity = capacity;
    return true;
}

/* The caller puts records in it at once. */
static bool add_page(table *records, size_t at, uint32_t capacity)
{
    table_page page = {0};
    if (!array_reserve(&records->pages, records->pages.count + 1) ||
        !resize_page(records, &page, capacity))
        return false;
    table_page *place = &records->pages.items[at];
    memmove(place + 1, place, (records->pages.count - at) * sizeof page);
    *place = page;
    records->pages.count++;
    return true;
}

static bool split_page(table *records, size_t at)
{
    uint32_t half = records->page_records;
    if (!add_page(records, at + 1, half + SPARE_RECORDS))
        return false;
    table_page *lower = &records->pages.items[at];
    table_page *upper = lower + 1;
    memcpy(upper->records, lower->records + half * records->record_size,
           half * records->record_size);
    lower->count = upper->count = half;
    upper->first = key_of(records, upper->records);
    resize_page(records, lower, half + SPARE_RECORDS);
    return true;
}

/* Finds or makes the page and index that a record before the cursor's goes in. */
static bool find_room(table *records, const table_cursor *cursor, size_t *page, size_t *index)
{
    uint32_t usual = records->page_records;
    if (!cursor->record) {
        size_t count = records->pages.count;
        bool full = count == 0 || records->pages.items[count - 1].count >= usual;
        if (full && !add_page(records, count, usual))
            return false;
        *page = records->pages.count - 1;
        *index = records->pages.items[*page].count;
        return true;
    }
    *page = cursor->page;
    *index = index_of(cursor);
    if (records->pages.items[*page].count < 2 * usual)
        return true;
    if (!split_page(records, *page))
        return false;
    if (*index >= usual) {
        ++*page;
        *index -= usual;
    }
    return true;
}

void *table_insert(table *records, table_cursor *cursor, table_key key)
{
    size_t at, index;
    if (!find_room(records, cursor, &at, &index))
        return NULL;
    table_page *page = &records->pages.items[at];
    if (page->count == page->capacity && !resize_page(records, page, page->count + SPARE_RECORDS))
        return NULL;

    size_t size = records->record_size;
    char *record = page->records + index * size;
    memmove(record + size, record, (page->count - index) * size);
    memset(record, 0, size);
    memcpy(record, &key, records->paired ? sizeof key : sizeof key.major);
    if (index == 0)
        page->first = key;
    page->count++;
    records->count++;
    *cursor = table_cursor_at(records, at, index);
    return record;
}

void table_remove(table *records, table_cursor *cursor)
{
    size_t index = index_of(cursor);
    size_t size = records->record_size;
    table_page *page = &records->pages.items[cursor->page];
    records->count--;
    page->count--;
    if (page->count == 0) {
        free(page->records);
        records->pages.count--;
        memmove(page, page + 1, (records->pages.count - cursor->page) * sizeof *page);
    } else {
        memmove(cursor->record, (char *)cursor->record + size, (page->count - index) * size);
        page->first = key_of(records, page->records);
        if (page->capacity > page->count + 3 * SPARE_RECORDS)
            resize_page(records, page, page->count + SPARE_RECORDS);
    }
    *cursor = table_cursor_at(records, cursor->page, index);
}
