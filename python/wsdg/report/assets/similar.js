// The items nearest to given ones, by the coordinates that the fit left in the page.

const SIMILAR_ITEMS = 120;
let coordinates;

function unpack(base64) {
  const text = atob(base64);
  const bytes = new Int8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

// Pictures are compared by angle: by distance, bland ones would be near to everything.
function unlikeness(centre, row) {
  let both = 0;
  let own = 0;
  for (let at = 0; at < centre.length; at++) {
    const value = coordinates[row * centre.length + at];
    both += value * centre[at];
    own += value * value;
  }
  return hasPictures ? -both / Math.sqrt(own || 1) : own - 2 * both;
}

// The other items, nearest first to the mean of these.
function similarTo(some) {
  coordinates ??= unpack(data.coordinates);
  const width = coordinates.length / items.length;
  const mean = (_, at) => some.reduce((sum, { row }) => sum + coordinates[row * width + at], 0) / some.length;
  const centre = Float64Array.from({ length: width }, mean);
  const given = new Set(some);
  const others = items.filter((item) => !given.has(item));
  const apart = new Float64Array(others.map(({ row }) => unlikeness(centre, row)));
  const furthest = apart.slice().sort()[Math.min(SIMILAR_ITEMS, others.length) - 1];
  const near = [...others.keys()].filter((at) => apart[at] <= furthest).sort((a, b) => apart[a] - apart[b]);
  return near.slice(0, SIMILAR_ITEMS).map((at) => others[at]);
}
