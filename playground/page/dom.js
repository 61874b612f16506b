// Everything on the page is made here, from text nodes, so that no text is ever read as HTML.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} properties
 * @param {...(Node | string)} children
 */
export function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties).append(...children);
  return made;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function byId(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * Keeps a list scrolled to its end as it grows, unless the reader has scrolled up.
 * @param {HTMLElement} list
 */
export function followEnd(list) {
  let [following, lastTop] = [true, 0];
  list.addEventListener("scroll", () => {
    const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 40;
    following = atEnd || (following && list.scrollTop >= lastTop);
    lastTop = list.scrollTop;
  });
  // After the next frame, by which a card that was just added has drawn itself.
  const follow = () => requestAnimationFrame(() => following && list.scrollTo({ top: list.scrollHeight }));
  new MutationObserver(follow).observe(list, { childList: true, subtree: true, characterData: true });
}
