// Files that the reader saves.
const printable = (text) => text.replace(/[\p{Cc}\p{Cs}\u2028\u2029\ufffe\uffff]/gu, " ");

function download(blob, parts, suffix) {
  const stem = [data.suite, data.preview ? "preview" : "", ...parts].join("-").replace(/[^\p{L}\p{N}]+/gu, "-");
  const name = `${stem.replace(/^-|-$/g, "").slice(0, 80)}.${suffix}`;
  const link = html("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// Text that a spreadsheet would run as a formula gets an apostrophe.
function csvCell(cell) {
  if (typeof cell !== "string") return cell ?? "";
  const text = printable(cell).replace(/^(?=\s*[-=+@])/, "'");
  return `"${text.replaceAll('"', '""')}"`;
}

function saveCsv(parts, rows) {
  const lines = rows.map((row) => `${row.map(csvCell).join(",")}\r\n`);
  // Without the byte order mark, Excel misreads names that are not ASCII.
  download(new Blob(["\ufeff", ...lines], { type: "text/csv" }), parts, "csv");
}

const svgBlob = (picture) => new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" });

async function savePng(parts, picture) {
  const image = html("img", { src: URL.createObjectURL(svgBlob(picture)) });
  await image.decode();
  const canvas = html("canvas", { width: 2 * image.width, height: 2 * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  canvas.toBlob((blob) => download(blob, parts, "png"));
}
