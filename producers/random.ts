const mix = (input: number): number => {
  const once = Math.imul(input ^ (input >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
};

/** The seed of one of the things that `seed` decides. */
export const subSeed = (seed: number, index: number): number => mix(mix(seed) + Math.imul(index + 1, 0x9e3779b9));

/** The `index`th draw of a seed, in `[least, most)`. It has no state, so no draw depends on which others were made. */
export const draw = (seed: number, index: number, least: number, most: number): number =>
  least + ((subSeed(seed, index) >>> 0) / 2 ** 32) * (most - least);
