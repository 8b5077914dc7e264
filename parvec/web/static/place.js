// The browser forgets how far a page was scrolled across a change of labels or a page of progress.
// So the tab remembers it for each address.

const RETURNING = "returning";
const key = () => `${location.pathname}?${new URLSearchParams(location.search)}`;

export const navigationType = performance.getEntriesByType("navigation")[0]?.type;

// The next page at this address is to open where this one was left.
export const comeBack = () => sessionStorage.setItem(RETURNING, key());

function keepPlace() {
  const isReturn = navigationType !== "navigate" || sessionStorage.getItem(RETURNING) === key();
  const place = isReturn && JSON.parse(sessionStorage.getItem(key()));
  sessionStorage.removeItem(RETURNING);
  history.scrollRestoration = "manual";
  const scroll = () =>
    place ? scrollTo(0, place.top) : document.getElementById(location.hash.slice(1))?.scrollIntoView();
  scroll();
  addEventListener("load", scroll); // after the browser has gone to the address's fragment
  addEventListener("pagehide", () => sessionStorage.setItem(key(), JSON.stringify({ top: scrollY })));
}

if (!document.getElementById("working")) keepPlace();
else if (navigationType !== "navigate") comeBack();
