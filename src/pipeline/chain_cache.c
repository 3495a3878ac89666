#include "pipeline/chain_cache.h"

static bool holds(const struct cached_chain *slot, const struct chain_context *context,
		  const struct sample *sample)
{
	size_t size = 8 * sample->chain_length;
	return slot->chain.size == size && memcmp(&slot->context, context, sizeof *context) == 0 &&
	       (!size || memcmp(slot->chain.data, sample->chain, size) == 0);
}

struct cached_chain *chain_cache_find(struct chain_cache *cache, struct chain_context context,
				      const struct sample *sample)
{
	if (!cache->slots)
		cache->slots = allocate(CHAIN_SLOTS, sizeof *cache->slots);

	/* A weak hash will do, and unlike a strong one it need not wait for multiplications. */
	uint64_t sum = context.ip + context.event;
	for (size_t i = 0; i < sample->chain_length; i++)
		sum = (sum << 5 | sum >> 59) + word_at(sample->chain, i);
	uint64_t hash = hash_pair(sum, context.user_mappings);

	/* A chain gets a slot only when it comes again, so those that never do cost little. */
	uint16_t *mark = &cache->marks[hash % CHAIN_SLOTS], own_mark = (uint16_t)(hash >> 48);
	if (*mark != own_mark) {
		*mark = own_mark;
		return NULL;
	}
	struct cached_chain *slot = &cache->slots[hash % CHAIN_SLOTS];
	if (!holds(slot, &context, sample)) {
		slot->is_valid = false;
		slot->context = context;
		slot->chain.size = 0;
		buffer_put(&slot->chain, sample->chain, 8 * sample->chain_length);
	}
	return slot;
}

void chain_cache_release(struct chain_cache *cache)
{
	for (size_t i = 0; cache->slots && i < CHAIN_SLOTS; i++)
		buffer_release(&cache->slots[i].chain);
	free(cache->slots);
}
