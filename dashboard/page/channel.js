// The browser's half of the page. The server sends HTML for each region; this patches it in, and reports what the
// visitor does. An element says what it does with data-do, and its other data attributes are the arguments.

const TOPIC = "climlens" // as in channel.py
const PIECE_BYTES = 2_000_000
const LONGEST_DRAG_WAIT_MS = 400
const OWN_ATTRIBUTES = ["open", "aria-pressed", "data-typing"] // set here, and unknown to the server
const root = document.documentElement

let send = () => {} // until the channel is up
let serial = 0 // of the last action sent
let settled = true // the server has answered it in full
let onAnswer = () => {}
let dragged = null // the newest slider value that has yet to be sent
let dragSentAt = 0
let playing = null

// Changes `old` to match `fresh` in place, so that focus, scrolling, open folds and a drag in progress survive.
function patch(old, fresh, isCurrent) {
  const wanted = [...fresh.childNodes]
  wanted.forEach((node, index) => {
    const here = old.childNodes[index]
    const match = node.id ? [...old.children].find((child) => child.id == node.id) : here?.id ? null : here
    if (match?.nodeName != node.nodeName) return old.insertBefore(node, here ?? null)
    if (match != here) {
      while (old.childNodes[index] != match) old.childNodes[index].remove()
    }
    if (node.nodeType != Node.ELEMENT_NODE) return match.nodeValue = node.nodeValue
    for (const {name} of [...match.attributes]) {
      if (!OWN_ATTRIBUTES.includes(name) && !node.hasAttribute(name)) match.removeAttribute(name)
    }
    for (const {name, value} of node.attributes) if (match.getAttribute(name) != value) match.setAttribute(name, value)
    const {value, checked} = node
    if (!("plot" in node.dataset)) patch(match, node, isCurrent)
    const typing = match == document.activeElement && match.dataset.typing
    if (isCurrent && !typing && node.matches("input:not([type=file]), select")) Object.assign(match, {value, checked})
  })
  while (old.childNodes.length > wanted.length) old.lastChild.remove()
}

// A plot waits out of sight until a figure asks for it.
const wings = document.getElementById("wings")
const plots = new Set()
function placePlots() {
  for (const plot of plots) {
    const home = document.querySelector(`[data-plot="${plot.id}"]`) ?? wings
    if (plot.parentNode != home) home.append(plot)
  }
}

// Bokeh draws a new plot as soon as it has appended it. Sent straight to its figure, it is drawn only once.
wings.appendChild = (plot) => {
  plots.add(plot)
  placePlots()
}

function showPage(page) {
  const isCurrent = page.serial == serial && !dragged
  for (const [name, html] of Object.entries(page.regions)) {
    const template = document.createElement("template")
    template.innerHTML = html
    patch(document.getElementById(name), template.content, isCurrent)
  }
  placePlots()
  settled = page.serial == serial && !page.busy
  root.dataset.state = settled && !dragged ? "idle" : "busy"
  if (isCurrent && location.search != page.link) history.replaceState(null, "", page.link)
  if (page.serial == serial) onAnswer()
  sendDrag()
}

function act(message) {
  settled = false
  root.dataset.state = "busy"
  send({...message, serial: ++serial})
}

// A drag sends its next value when the last one has been drawn, so requests never pile up.
function sendDrag() {
  if (!dragged) return
  if (settled || performance.now() - dragSentAt > LONGEST_DRAG_WAIT_MS) {
    dragSentAt = performance.now()
    act(dragged)
    dragged = null
  } else {
    setTimeout(sendDrag, LONGEST_DRAG_WAIT_MS)
  }
}

function valueOf(field, input) {
  const inputs = [...field.querySelectorAll("input")]
  if (field.dataset.form == "switches") return inputs.filter((box) => box.checked).map((box) => box.value)
  if (field.dataset.form == "span") return inputs.map((end) => end.value).join(":")
  return input.type == "checkbox" ? input.checked : input.value
}

async function upload(input) {
  const files = [...input.files]
  input.value = ""
  for (const file of files) {
    for (let offset = 0; offset == 0 || offset < file.size; offset += PIECE_BYTES) {
      const reader = new FileReader()
      reader.readAsDataURL(file.slice(offset, offset + PIECE_BYTES))
      await new Promise((resolve) => reader.onloadend = resolve)
      const content = reader.result.split(",")[1] ?? ""
      const last = file == files.at(-1)
      act({do: "upload", slot: input.dataset.slot, name: file.name, size: file.size, offset, content, last})
      await new Promise((resolve) => onAnswer = resolve)
      if (document.querySelector(".notice")) return // refused
    }
  }
}

function save(name, base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))
  const link = Object.assign(document.createElement("a"), {href: URL.createObjectURL(new Blob([bytes])), download: name})
  link.click()
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000)
}

function play(button) {
  clearInterval(playing)
  playing = button.getAttribute("aria-pressed") == "true" ? null : setInterval(() => {
    const slider = button.closest(".field")?.querySelector("input")
    if (!slider?.isConnected) return clearInterval(playing)
    if (!settled) return
    slider.value = Number(slider.value) >= Number(slider.max) ? slider.min : Number(slider.value) + Number(slider.step)
    slider.dispatchEvent(new Event("input", {bubbles: true}))
  }, 1000)
  button.setAttribute("aria-pressed", playing != null)
}

const inBrowser = {
  play,
  menu: () => root.classList.toggle("menu-open"),
  reload: () => location.reload(),
  theme() {
    localStorage.theme = root.dataset.theme = root.dataset.theme == "dark" ? "light" : "dark"
    act({do: "theme", dark: root.dataset.theme == "dark"})
  },
}

function listen() {
  document.addEventListener("click", (event) => {
    const button = event.target.closest("button[data-do], a[data-do]")
    if (!button || event.ctrlKey || event.metaKey) return
    event.preventDefault()
    dragged = null
    if (button.dataset.do in inBrowser) return inBrowser[button.dataset.do](button)
    if (button.dataset.do == "tab" || button.dataset.do == "lesson") scrollTo(0, 0)
    act({...button.dataset})
  })
  document.addEventListener("input", ({target}) => {
    if (target.matches("[type=text], [type=number]")) target.dataset.typing = "yes"
    if (target.type != "range") return
    const field = target.closest(".field")
    field.querySelector("output").firstChild.nodeValue = target.value
    root.dataset.state = "busy"
    dragged = {do: "set", name: field.dataset.name, value: target.value}
    sendDrag()
  })
  document.addEventListener("change", ({target}) => {
    const field = target.closest(".field[data-name]")
    delete target.dataset.typing
    if (target.type == "file") {
      root.dataset.uploading = "yes"
      upload(target).finally(() => delete root.dataset.uploading)
    } else if (field?.dataset.form == "span" && !/\d:-?\d/.test(valueOf(field, target))) {
      // The other end has yet to be typed.
    } else if (target.dataset.do) act({do: target.dataset.do, value: target.value})
    else if (field && target.type != "range") act({do: "set", name: field.dataset.name, value: valueOf(field, target)})
  })
  addEventListener("pagehide", () => send({do: "leave"}))
  addEventListener("pageshow", (event) => event.persisted && location.reload())
}

async function connect() {
  const showLost = () => document.getElementById("lost").hidden = false
  const [embedded] = await Bokeh.embed.embed_items({}, [{token: root.dataset.token, elementid: wings.id}])
  if (!embedded) return showLost()
  const [session] = Bokeh.documents
  const {MessageSentEvent} = Bokeh.require("document/events")
  send = (message) => session._trigger_on_change(new MessageSentEvent(session, TOPIC, JSON.stringify(message)))
  session.on_message(TOPIC, (text) => {
    const message = JSON.parse(text)
    message.save ? save(message.save, message.content) : showPage(message)
  })
  session.on_event("connection_lost", showLost)
  act({do: "ready", dark: root.dataset.theme == "dark", known: Boolean(localStorage.known), on_phone: innerWidth < 600})
  localStorage.known = "yes"
}

listen()
connect()
