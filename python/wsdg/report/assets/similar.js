// The items nearest to a given one, by the coordinates that the fit left in the page.

const SIMILAR_ITEMS = 120;
let coordinates;

function unpack(base64) {
  const text = atob(base64);
  const bytes = new Int8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

// Pictures are compared by angle: by distance, bland ones would be near to everything.
function unlikeness(row, otherRow, width) {
  let both = 0;
  let own = 0;
  for (let at = 0; at < width; at++) {
    const value = coordinates[otherRow * width + at];
    both += value * coordinates[row * width + at];
    own += value * value;
  }
  return hasPictures ? -both / Math.sqrt(own || 1) : own - 2 * both;
}

function similarTo(item) {
  coordinates ??= unpack(data.coordinates);
  const width = coordinates.length / items.length;
  const apart = Float64Array.from(items, (other) => (other === item ? -Infinity : unlikeness(item.row, other.row, width)));
  const furthest = apart.slice().sort()[Math.min(SIMILAR_ITEMS, items.length) - 1];
  const near = [...items.keys()].filter((at) => apart[at] <= furthest).sort((a, b) => apart[a] - apart[b]);
  return near.slice(0, SIMILAR_ITEMS).map((at) => items[at]);
}
