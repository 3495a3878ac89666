#include "event/order.h"

void order_push(struct order *order, uint64_t time, struct raw_record raw)
{
	if (order->entries.count && time < vec_last(&order->entries)->time)
		order->unsorted = true;
	vec_push(&order->entries, (struct order_entry){time, order->bytes.size});
	buffer_put(&order->bytes, raw.bytes, raw.header.size);
}

static int by_time(const void *left, const void *right)
{
	const struct order_entry *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->offset, b->offset);
}

static struct raw_record record_of(const struct order *order, const struct order_entry *entry)
{
	struct raw_record raw = {.bytes = order->bytes.data + entry->offset};
	memcpy(&raw.header, raw.bytes, sizeof raw.header);
	return raw;
}

static void drop_taken(struct order *order)
{
	order->spare.size = 0;
	order->entries.count -= order->taken;
	for (size_t i = 0; i < order->entries.count; i++) {
		struct order_entry entry = order->entries.items[order->taken + i];
		struct raw_record raw = record_of(order, &entry);
		order->entries.items[i] = (struct order_entry){entry.time, order->spare.size};
		buffer_put(&order->spare, raw.bytes, raw.header.size);
	}
	SWAP(order->bytes, order->spare);
	order->taken = 0;
}

bool order_pop(struct order *order, uint64_t limit, struct raw_record *raw)
{
	if (order->unsorted)
		vec_sort(&order->entries, by_time);
	order->unsorted = false;

	if (order->taken < order->entries.count &&
	    order->entries.items[order->taken].time <= limit) {
		*raw = record_of(order, &order->entries.items[order->taken++]);
		return true;
	}
	/* Waiting until half is stale keeps the copying linear. */
	if (order->taken && 2 * order->taken >= order->entries.count)
		drop_taken(order);
	return false;
}

void order_release(struct order *order)
{
	vec_release(&order->entries);
	buffer_release(&order->bytes);
	buffer_release(&order->spare);
}
