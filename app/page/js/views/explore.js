// What the collection holds: its clusters, beside a plane in which each image lies near its look-alikes.

import { get } from "../api.js";
import { clusterList, everyImage, imageList, titleOf } from "../cluster_lists.js";
import { busy, el, failure, fill, icon, retry } from "../dom.js";
import { filtersOf } from "../filters.js";
import { number } from "../format.js";
import { allowLasso } from "../lasso.js";
import { loadLeaflet } from "../maps.js";
import { Plane } from "../plane.js";
import { Route, queryString, refine } from "../route.js";
import { searchBox } from "../search_box.js";
import { selectOnly } from "../selection.js";
import { toast } from "../toast.js";

// The thumbnails in a cluster's entry.
const EXAMPLES = 5;
// The ids that one address may hold.
const MOST_IDS = 500;
// The plane is fitted to a cluster without this share of its points on each side.
const STRAYS = 0.03;

export const exploreView = () => new Explore();

/** In the address, `cluster` is the id of an image in the cluster that is open. */
class Explore {
  #canvas = el("div.map", { role: "group", "aria-label": "The images, each near its look-alikes" });
  #box = searchBox();
  #clusters = clusterList();
  #status = el("div");
  #list = el("div");
  #found = el("div.found", this.#box.node, this.#status, this.#list);
  #sampled = el("p.muted.sampled");
  #lasso = el("button", { "aria-pressed": "false", title: "Or hold Shift and drag" }, icon("lasso"), "Lasso");
  #colour = el("button", { "aria-pressed": "false", onclick: () => this.#recolour() }, icon("label"), "Colour by label");
  #route = null;
  #plane = null;
  /** The last answers, `found` and `layout`, and the `rank` of the cluster that is open, or −1. */
  #known = null;
  /** The images that are listed in place of the clusters, with a `key` and a test `has(point)`. */
  #listed = null;
  /** The id of the cluster that the plane was last fitted to. */
  #fitted;
  #stopper = new AbortController();
  #isWaiting = false;
  /** How far the clusters were scrolled: in their panel on a wide screen, and with the page on a narrow one. */
  #scrolls = [0, 0];

  constructor() {
    const takeView = () => this.#catch((place) => this.#plane.map.getBounds().contains(place));
    const hint = "Take them all, as the lasso would";
    const inView = el("button", { onclick: takeView, title: hint }, icon("crop"), "All in view");
    const tools = el("div.row.tools", this.#lasso, inView, this.#colour);
    this.node = el("div.atlas.explore", el("div.plane", this.#canvas, tools, this.#sampled), this.#found);
  }

  async #makePlane() {
    const open = (id) => Route.current().opening({ id }).go();
    // A dot leads to its cluster, and once that is listed, to its picture.
    const choose = (it) => (it.cluster && !this.#listed?.has(it) ? refine({ cluster: it.cluster }) : open(it.id));
    await loadLeaflet();
    if (this.#plane) return;
    this.#plane = new Plane(this.#canvas, { images: imagesWith, open, choose });
    allowLasso(this.#plane.map, this.#lasso, (holds) => this.#catch(holds));
  }

  // These are arrows, since the page copies a view's own fields.
  update = (route) => {
    const before = this.#route;
    this.#route = route;
    this.#box.update(route);
    const filtersIn = (it) => it && queryString(filtersOf(it));
    if (filtersIn(route) !== filtersIn(before)) {
      this.#known = null;
      this.#show(null);
      fill(this.#list);
      this.#plane?.show([], [], () => true);
    } else if (route.params.cluster !== before.params.cluster) this.#show(null);
    return this.#load(this.#known);
  };

  refresh = () => Promise.all([this.#load(), this.#listed?.refresh()]);

  news = async () => {
    if (!this.#isWaiting) return;
    const found = await get("clusters", { ...filtersOf(this.#route), limit: 0 }).catch((fault) => ({ fault }));
    if (!this.#isWaiting || found.work) return;
    if (!found.fault) return this.#load();
    this.#showFault(found.fault);
  };

  /** Fetches what is not `known`, and draws. */
  async #load(known) {
    this.#stopper.abort();
    const { signal } = (this.#stopper = new AbortController());
    const [filters, { cluster }] = [filtersOf(this.#route), this.#route.params];
    this.#isWaiting = false;
    if (!this.#known) fill(this.#status, busy("Finding clusters…"));
    try {
      const found = known?.found ?? (await get("clusters", { ...filters, limit: EXAMPLES }, signal));
      const layout = known?.layout ?? (await get("layout", filters, signal));
      // After a regrouping or a change of filters, the address may name any image of a cluster, or of none.
      const asked = /^\d+$/.test(cluster) && get(`clusters/${cluster}`, { ...filters, limit: 1 }, signal);
      const opened = await (asked && asked.catch((error) => (error.status === 404 ? null : Promise.reject(error))));
      await this.#makePlane();
      signal.throwIfAborted();
      const hasMoved = !isSamePlane(layout.points, this.#known?.layout.points);
      this.#known = { found, layout, rank: found.clusters.findIndex(({ id }) => id === opened?.id) };
      this.#isWaiting = Boolean(found.work ?? layout.work);
      fill(this.#status, this.#isWaiting && busy("Finding clusters…"));
      this.#draw(hasMoved);
    } catch (error) {
      if (!signal.aborted) this.#showFault(error);
    }
  }

  #showFault(error) {
    this.#isWaiting = false;
    fill(this.#status, failure(error, retry(error, this.refresh)));
  }

  #draw(hasMoved) {
    const { found, layout, rank } = this.#known;
    const [cluster, before] = [found.clusters[rank], this.#fitted];
    this.#clusters.show(found, this.#route);
    if (this.#listed?.key !== "lasso" && (!cluster || this.#listed?.key !== cluster.id))
      this.#show(cluster && this.#listOf(cluster, rank));
    const { points, total } = layout;
    const isSample = points.length > 0 && points.length < total;
    fill(this.#sampled, isSample && `${number(points.length)} of ${number(total)} images`);
    this.#paint();
    this.#fitted = cluster?.id;
    if (hasMoved || before !== cluster?.id)
      this.#plane.fit((it) => !cluster || it.cluster === cluster.id, cluster && STRAYS);
  }

  #paint() {
    const { found, layout } = this.#known;
    const byLabel = this.#colour.ariaPressed === "true";
    const grouped = Map.groupBy(layout.points, (it) => (byLabel ? it.label : it.cluster));
    grouped.delete(null);
    const groups = byLabel
      ? [...grouped].map(([name, points]) => ({ name, points })).sort((a, b) => b.points.length - a.points.length)
      : found.clusters.map(({ id, name }) => ({ name, points: grouped.get(id) ?? [] }));
    this.#plane.show(layout.points, groups, this.#listed?.has ?? (() => true));
  }

  /** Shows a list of images, or else the clusters. The focus follows, if it was in what leaves. */
  #show(listed) {
    const [node, left] = [(listed ?? this.#clusters).node, this.#listed];
    left?.stop();
    this.#listed = listed;
    if (node.parentNode === this.#list) return;
    const hadFocus = this.#list.contains(document.activeElement);
    if (!left) this.#scrolls = [this.#found.scrollTop, scrollY];
    fill(this.#list, node);
    const [inPanel, inPage] = listed ? [0, 0] : this.#scrolls;
    this.#found.scrollTop = inPanel;
    if (this.node.isConnected) scrollTo(0, inPage);
    const next = node.querySelector(listed ? "h1" : `[data-id="cluster-${left?.key}"]`);
    if (hadFocus || listed?.key === "lasso") next?.focus({ preventScroll: true });
  }

  #listOf(cluster, rank) {
    const filters = filtersOf(this.#route);
    async function fetchPage(page, signal) {
      const { images, size } = await get(`clusters/${cluster.id}`, { ...filters, ...page }, signal);
      return { items: images, total: size };
    }
    const list = imageList(titleOf(cluster, rank), this.#route, fetchPage, () => refine({ cluster: null }));
    return { ...list, key: cluster.id, has: (point) => point.cluster === cluster.id };
  }

  /** Lists and selects the images whose places it `holds`. */
  #catch(holds) {
    const ids = new Set(this.#plane?.points.filter(({ place }) => holds(place)).map(({ id }) => id));
    if (!ids.size) return toast("There is no image there.");
    const has = ({ id }) => ids.has(id);
    const fetchPage = async ({ offset, limit }, signal) => {
      const caught = this.#known.layout.points.filter(has).map(({ id }) => id);
      return { items: await imagesWith(caught.slice(offset, offset + limit), signal), total: caught.length };
    };
    const leave = () => {
      selectOnly([]);
      this.#show(null);
      this.#route.params.cluster ? refine({ cluster: null }) : this.#paint();
    };
    const listed = { ...imageList("From the plane", this.#route, fetchPage, leave), key: "lasso", has };
    this.#show(listed);
    this.#paint();
    const select = (images) => listed === this.#listed && this.node.isConnected && selectOnly(images);
    everyImage(fetchPage).then(select, (error) => toast(error.message));
  }

  #recolour() {
    this.#colour.ariaPressed = this.#colour.ariaPressed !== "true";
    if (this.#known) this.#paint();
  }
}

async function imagesWith(ids, signal) {
  const images = [];
  for (let start = 0; start < ids.length; start += MOST_IDS)
    images.push(...(await get("batch/images", { id: ids.slice(start, start + MOST_IDS) }, signal)).images);
  return images;
}

/** Whether the points that both have lie where they did. */
function isSamePlane(points, before = []) {
  const xOf = new Map(before.map(({ id, x }) => [id, x]));
  return before.length > 0 && points.every(({ id, x }) => (xOf.get(id) ?? x) === x);
}
