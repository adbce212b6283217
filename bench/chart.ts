import { medianRate, type Results } from "./results.ts";
import { comparisonsOf, times } from "./targets.ts";

const [width, labelWidth, barWidth] = [820, 230, 480];
const colours = { own: "#0b7285", peer: "#adb5bd" };

/** Records per CPU-second as SVG bars: every contender on the first job, then Slackwater and its best peer by shape. */
export function chartOf(results: Results): string {
  const all = results.throughput?.first ?? [];
  const first = all.filter(
    (one) => !all.some((other) => other.title === one.title && medianRate(other) > medianRate(one)),
  );
  const others = comparisonsOf(results).filter(({ name }) => name !== "first");
  const highest = Math.max(...[...first, ...others.flatMap(({ own, best }) => [own, best])].map(medianRate));
  const parts: string[] = [];
  let top = 0;
  const text = (x: number, y: number, words: string, attributes: string) =>
    parts.push(`<text x="${x.toFixed()}" y="${y}" ${attributes}>${words}</text>`);
  const heading = (words: string) => {
    text(16, top + 30, words, 'font-size="15" font-weight="600"');
    top += 46;
  };
  const label = (words: string, height: number) =>
    text(labelWidth - 10, top + height / 2 + 4, words, 'text-anchor="end"');
  const bar = (rate: number, colour: string, height: number, remark = "") => {
    const length = (barWidth * rate) / highest;
    parts.push(`<rect x="${labelWidth}" y="${top}" width="${length.toFixed(1)}" height="${height}" fill="${colour}"/>`);
    text(labelWidth + length + 6, top + height / 2 + 4, (rate / 1e6).toFixed(2) + remark, 'font-size="11"');
    top += height + 1;
  };

  heading("Million records per CPU-second, exactly once: the first job");
  for (const each of first.toSorted((one, other) => medianRate(other) - medianRate(one))) {
    label(each.title, 18);
    bar(medianRate(each), each === first[0] ? colours.own : colours.peer, 18);
    top += 5;
  }
  heading(`Other shapes: <tspan fill="${colours.own}">Slackwater</tspan> above, ${others[0]?.best.title} below`);
  for (const { title, own, best, ratio } of others) {
    label(title, 25);
    bar(medianRate(own), colours.own, 12, ` <tspan font-weight="700">${times(ratio)}</tspan>`);
    bar(medianRate(best), colours.peer, 12);
    top += 7;
  }
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${top + 10}" viewBox="0 0 ${width} ${top + 10}" font-family="system-ui, sans-serif" font-size="13" fill="#212529">`,
    "<title>Records per CPU-second of Slackwater and its peers</title>",
    '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
    ...parts,
    "</svg>\n",
  ].join("\n");
}
