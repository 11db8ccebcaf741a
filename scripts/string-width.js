// Stands in for the package by which yargs lays out its help. Ours is ASCII, and the Unicode tables take 50 ms.
export default function stringWidth(text) {
  return text.length;
}
