#include "profile/labels.h"

void labels_add(label_list *labels, struct label label)
{
	size_t at = vec_count_up_to(labels, pid, label.pid);
	vec_insert(labels, at, label);
}

const struct label *labels_next(const label_list *labels, int32_t pid, const struct label *previous)
{
	size_t at = previous ? (size_t)(previous - labels->items) + 1 : 0;
	if (at < labels->count && labels->items[at].pid == -1)
		return &labels->items[at];
	at = MAX(at, vec_count_up_to(labels, pid, (int64_t)pid - 1));
	return at < labels->count && labels->items[at].pid == pid ? &labels->items[at] : NULL;
}

const char *labels_find(const label_list *labels, int32_t pid, const char *key)
{
	for (const struct label *label = NULL; (label = labels_next(labels, pid, label));)
		if (text_is(label->key, key))
			return label->value;
	return NULL;
}

static bool has_label(const label_list *labels, int32_t pid, const char *wanted)
{
	for (const struct label *label = NULL; (label = labels_next(labels, pid, label));) {
		const char *rest = text_after(wanted, label->key);
		if (rest && *rest == '=' && text_is(rest + 1, label->value))
			return true;
	}
	return false;
}

bool labels_match(const label_list *labels, int32_t pid, const text_list *wanted)
{
	vec_for_each (one, wanted) {
		bool is_met = false;
		vec_for_each (other, wanted)
			is_met |= strncmp(*one, *other, strcspn(*one, "=") + 1) == 0 &&
				  has_label(labels, pid, *other);
		if (!is_met)
			return false;
	}
	return true;
}

static int by_key_then_value(const void *left, const void *right)
{
	const struct label *a = left, *b = right;
	return strcmp(a->key, b->key) ?: strcmp(a->value, b->value);
}

label_list labels_distinct(const label_list *labels)
{
	SCOPED(vec) label_list sorted = {0};
	vec_for_each (label, labels)
		vec_push(&sorted, *label);
	vec_sort(&sorted, by_key_then_value);

	label_list distinct = {0};
	vec_for_each (label, &sorted)
		if (!distinct.count || by_key_then_value(label, vec_last(&distinct)))
			vec_push(&distinct, *label);
	return distinct;
}
