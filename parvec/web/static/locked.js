// Takes a bookmark, or a typed address, to the same page in the folder that app.js last saw.
// Unlike a cookie, localStorage belongs to one port.

const folder = localStorage.getItem("folder");
const page = location.pathname.split("/").pop();
if (folder && location.pathname !== folder + page) {
  document.documentElement.hidden = true;
  location.replace(folder + page + location.search + location.hash);
}
