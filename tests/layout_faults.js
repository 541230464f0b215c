// Unfolds a report, and writes what a reader could not read into the page, as JSON.
const SLACK = 2; // pixels: a line's box is a little larger than its letters

function corners(text) {
  const box = text.getBBox(), place = text.getScreenCTM();
  const [left, right] = [box.x + SLACK / 2, box.x + box.width - SLACK / 2];
  const [top, bottom] = [box.y + SLACK, box.y + box.height - SLACK];
  return [[left, top], [right, top], [right, bottom], [left, bottom]].map(
    ([x, y]) => new DOMPoint(x, y).matrixTransform(place));
}

// Two rectangles, turned or not, are apart if their shadows on one of their edges are.
function overlap(a, b) {
  return [[a[0], a[1]], [a[1], a[2]], [b[0], b[1]], [b[1], b[2]]].every(([from, to]) => {
    const [one, other] = [a, b].map(
      shape => shape.map(p => p.x * (to.x - from.x) + p.y * (to.y - from.y)));
    return Math.max(...one) > Math.min(...other) && Math.max(...other) > Math.min(...one);
  });
}

function* faults() {
  const page = document.documentElement;
  if (page.scrollWidth > page.clientWidth) yield "sideways: the page";
  for (const part of document.querySelectorAll(".table, pre"))
    if (part.scrollWidth > part.clientWidth + 1) yield `sideways: ${part.innerText.slice(0, 60)}`;
  for (const entity of document.body.innerText.match(/&(quot|amp|lt|gt|#\w+);/g) ?? [])
    yield `escaped twice: ${entity}`;
  for (const plot of document.querySelectorAll(".plotly-graph-div")) {
    const frame = plot.getBoundingClientRect();
    if (!plot.querySelector("svg")) yield "not drawn: a figure";
    const labels = [...plot.querySelectorAll(".main-svg text")]
      .filter(text => text.textContent.trim() && text.getBBox().width > SLACK)
      .map(text => [text.textContent, corners(text)]);
    for (const [number, [name, shape]] of labels.entries()) {
      if (shape.some(p => p.x < frame.left || p.x > frame.right || p.y < frame.top || p.y > frame.bottom))
        yield `clipped: ${name}`;
      for (const [other, beside] of labels.slice(0, number))
        if (overlap(shape, beside)) yield `overlapping: ${other} | ${name}`;
    }
  }
}

addEventListener("load", () => {
  document.querySelectorAll("details").forEach(part => part.open = true);
  setTimeout(() => {
    const found = {width: innerWidth, faults: [...faults()]};
    document.body.replaceChildren(Object.assign(
      document.createElement("output"), {textContent: JSON.stringify(found)}));
  }, 2000);
});
