// Sets a tree of nodes. They arrive as JSON, so no text is ever read as Typst's own markup.
#let given = json(bytes(sys.inputs.page))
#set document(title: given.title)
#set page(paper: "a4", flipped: given.columns > 6, margin: 18mm, numbering: "1")
#set text(font: ("Noto Sans", "DejaVu Sans", "Libertinus Serif", "Noto Sans CJK JP"), size: 10pt, ligatures: false)
#show heading: set block(above: 1.4em, below: 0.8em)
#show link: underline
#show table: set text(size: if given.columns > 12 { 6pt } else { 8.5pt })
#show table.cell.where(y: 0): strong

#let shown(node) = {
  if type(node) == str { return node }
  let (kind, value, children) = node
  let parts = children.map(shown)
  let body = parts.sum(default: [])
  if kind == "heading" { heading(level: value, body) }
  else if kind == "paragraph" { block(body) }
  else if kind == "bullet_list" { list(..parts) }
  else if kind == "ordered_list" { enum(start: value, ..parts) }
  else if kind == "blockquote" { quote(block: true, body) }
  else if kind == "code" { raw(value, block: true) }
  else if kind == "code_inline" { raw(value) }
  else if kind == "strong" { strong(body) }
  else if kind == "em" { emph(body) }
  else if kind == "s" { strike(body) }
  else if kind == "link" { link(value, body) }
  else if kind == "hr" { line(length: 100%, stroke: 0.4pt) }
  else if kind == "hardbreak" { linebreak() }
  else if kind == "picture" { image(bytes(value), format: "svg", width: 150mm, alt: parts.first()) }
  else if kind == "table" {
    let rule = (_, y) => (bottom: if y == 0 { 0.7pt } else { 0.3pt + luma(200) })
    table(columns: value, stroke: rule, inset: 4pt, table.header(..parts.slice(0, value)), ..parts.slice(value))
  }
  else { body }
}

#given.nodes.map(shown).sum(default: [])
