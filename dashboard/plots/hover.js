// The body of Bokeh's hover formatter. It returns plain text, which Bokeh escapes.
const renderer = special_vars.glyph_view.parent.model
const data = renderer.data_source.data
const [label, headings, xLabel, yLabel, scaleLabel] = renderer.tags
const shown = (value) => typeof value != "number" ? value : Number.isNaN(value) ? "no value"
  : String(Math.abs(value) >= 100 ? Math.round(value * 10) / 10 : Number(value.toPrecision(3)))
const row = (heading, value) => heading ? `${heading}: ${shown(value)}` : shown(value)
const at = special_vars.index

if (renderer.glyph.type == "Image") {
  let before = special_vars.image_index.flat_index
  const cell = data.cells[0][data.lengths[0].findIndex((length) => (before -= length) < 0)]
  const sent = data.values[0][cell] ?? NaN, [first, width] = data.bands[0]
  const [from, to] = [sent - 0.5, sent + 0.5].map((edge) => shown(first + edge * width))
  const band = sent == 0 ? `under ${to}` : sent < 254 ? `${from} to ${to}` : sent == 254 ? `over ${from}` : NaN
  return [data.names[0][cell], row(scaleLabel, width ? band : sent)].filter(Boolean).join("\n")
}
if (renderer.glyph.type == "Line") {
  const x = special_vars.x
  const nearest = (xs) => xs.reduce((best, other, i) => Math.abs(other - x) < Math.abs(xs[best] - x) ? i : best, 0)
  const rows = [row(xLabel, data.x[nearest(data.x)])]
  for (const other of special_vars.glyph_view.parent.parent.model.renderers) {
    const {x: xs, y: ys} = other.data_source.data
    const covers = other.visible && other.glyph.type == "Line" && other.tags[0] && (xs[0] - x) * (xs.at(-1) - x) <= 0
    if (covers) rows.push(row(other.tags[0], ys[nearest(xs)]))
  }
  return rows.join("\n")
}
const rows = headings.map((heading, i) => row(heading, data[`hover${i}`][at]))
if (data.x && xLabel && !headings.includes(xLabel)) rows.push(row(xLabel, data.x[at]))
if (data.y && yLabel && !headings.includes(yLabel)) rows.push(row(yLabel, data.y[at]))
if (data.values && !headings.length) rows.push(row(scaleLabel, data.values[at]))
if (data.x_low && !rows.length) {
  rows.push(data.x_low[at] == 0 ? row(xLabel, data.x_high[at]) : row(yLabel, data.y_high[at]))
}
return [label, ...rows].filter(Boolean).join("\n")
