#include <wchar.h>

#include "view/browser_frame.h"

const struct pane *const panes[PANE_COUNT] = {
	&functions_pane, &flame_pane, &threads_pane, &source_pane, &about_pane,
};

bool browser_matches(struct browser *browser, const char *text)
{
	struct search *search = &browser->search;
	return strcasestr(text, buffer_text(&search->text)) ||
	       (search->is_pattern && regexec(&search->pattern, text, 0, NULL, 0) == 0);
}

void browser_cut_search(struct browser *browser, size_t length)
{
	struct search *search = &browser->search;
	search->text.size = length;
	if (search->is_pattern)
		regfree(&search->pattern);
	search->is_pattern = length && regcomp(&search->pattern, buffer_text(&search->text),
					       REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0;
	browser_invalidate(browser);
}

static void session_release(struct session *session)
{
	for (enum pane_id id = 0; id < PANE_COUNT; id++) {
		panes[id]->release(session->browser.states[id]);
		free(session->browser.states[id]);
	}
	browser_cut_search(&session->browser, 0);
	buffer_release(&session->browser.search.text);
	trust_lines_release(&session->trust);
}

/* Moves to the first event from `start` on that has samples, going round if need be. */
static void seek_event(struct browser *browser, uint32_t start)
{
	uint32_t count = (uint32_t)browser->profile->events.count;
	for (uint32_t step = count; step-- > 0;)
		if (browser->profile->events.items[(start + step) % count].samples)
			browser->event = (start + step) % count;
}

static void take_stock(struct session *session)
{
	struct browser *browser = &session->browser;
	seek_event(browser, browser->event);
	trust_lines_release(&session->trust);
	session->trust = trust_describe(browser->profile);
	session->quality = quality_of(browser->profile, browser->event);
	browser_invalidate(browser);
}

/* The state of the pane on show, brought up to date. */
static void *pane_state(struct browser *browser)
{
	enum pane_id id = browser->pane;
	if (!browser->is_current[id])
		panes[id]->update(browser->states[id], browser);
	browser->is_current[id] = true;
	return browser->states[id];
}

static void type(struct session *session, int key)
{
	struct buffer *text = &session->browser.search.text;
	size_t length = text->size;
	if (key == PRESS_ESCAPE) {
		length = 0;
	} else if (key == PRESS_BACKSPACE) {
		while (length && (text->data[--length] & 0xc0) == 0x80)
			continue;
	} else if (key < PRESS_NOTHING) {
		char *room = (char *)buffer_room(text, MB_CUR_MAX);
		size_t more = wcrtomb(room, (wchar_t)key, &(mbstate_t){0});
		length += more <= MB_CUR_MAX ? more : 0;
	}
	session->is_typing = key < PRESS_NOTHING || key == PRESS_BACKSPACE;
	browser_cut_search(&session->browser, length);
}

static void show_pane(struct session *session, enum pane_id id)
{
	struct browser *browser = &session->browser;
	if (id != browser->pane)
		session->pane_before = browser->pane;
	browser->pane = id;
	browser->is_current[PANE_SOURCE] = false; /* it follows the cursor of the others */
}

static void go_back(struct session *session)
{
	struct browser *browser = &session->browser;
	struct filter *filter = &browser->layout->rows;
	if (browser->pane == PANE_SOURCE) {
		show_pane(session, session->pane_before);
	} else if (browser_is_searching(browser)) {
		browser_cut_search(browser, 0);
	} else if (filter->pids.count || filter->tids.count) {
		filter->pids.count = filter->tids.count = 0;
		browser_invalidate(browser);
	} else {
		show_pane(session, PANE_FUNCTIONS);
	}
}

static void press_anywhere(struct session *session, int key)
{
	struct browser *browser = &session->browser;
	if (key >= '1' && key < '1' + PANE_COUNT) {
		show_pane(session, (enum pane_id)(key - '1'));
	} else if (key == '\t' || key == PRESS_BACK_TAB) {
		show_pane(session,
			  (browser->pane + (key == '\t' ? 1 : PANE_COUNT - 1)) % PANE_COUNT);
	} else if (key == 'a' || key == 't') {
		show_pane(session, key == 'a' ? PANE_SOURCE : PANE_THREADS);
	} else if (key == PRESS_ESCAPE || (key == PRESS_LEFT && browser->pane == PANE_SOURCE)) {
		go_back(session);
	} else if (key == '/') {
		session->is_typing = true;
		browser_cut_search(browser, 0);
	} else if (key == 'e') {
		seek_event(browser, browser->event + 1);
		show_pane(session, browser->pane);
		take_stock(session);
	} else if (key == 'f' && session->feed) {
		session->is_paused = !session->is_paused;
	} else if (key == 'z' && session->feed) {
		session->feed->forget(session->feed->context);
		take_stock(session);
	}
	session->shows_help = key == '?';
}

static int with_aliases(int key)
{
	static const char letters[] = "kjhlb gG";
	static const int meanings[] = {PRESS_UP,      PRESS_DOWN,      PRESS_LEFT, PRESS_RIGHT,
				       PRESS_PAGE_UP, PRESS_PAGE_DOWN, PRESS_HOME, PRESS_END};
	const char *letter = key > 0 && key < 0x80 ? strchr(letters, key) : NULL;
	return letter ? meanings[letter - letters] : key;
}

/* False if the user is leaving. */
static bool press(struct session *session, int key)
{
	struct browser *browser = &session->browser;
	if (key == PRESS_HANG_UP || key == PRESS_INTERRUPT)
		return false;
	if (key == PRESS_REDRAW)
		return true;

	if (session->is_typing)
		type(session, key);
	else if (session->shows_help)
		session->shows_help = false;
	else if (key == 'q')
		return false;
	else if (!panes[browser->pane]->press(pane_state(browser), browser, with_aliases(key)))
		press_anywhere(session, with_aliases(key));
	return true;
}

static bool has_news(struct session *session)
{
	if (!session->feed || session->has_ended)
		return false;
	enum feed_state state = session->feed->update(session->feed->context, session->is_paused);
	if (state == FEED_UNCHANGED)
		return false;
	session->has_ended = state == FEED_ENDED;
	take_stock(session);
	return true;
}

void browse(const struct profile *profile, const struct browser_options *options)
{
	SCOPED(session)
	struct session session = {
		.browser = {profile, options->layout, options->sources, .function = NO_FUNCTION},
		.feed = options->feed,
	};
	for (enum pane_id id = 0; id < PANE_COUNT; id++)
		session.browser.states[id] = allocate(1, panes[id]->state_size);
	take_stock(&session);

	for (int key = PRESS_REDRAW;; key = screen_read()) {
		if (key != PRESS_NOTHING && !press(&session, key))
			return;
		if (has_news(&session) || key != PRESS_NOTHING)
			frame_draw(&session, pane_state(&session.browser));
	}
}
