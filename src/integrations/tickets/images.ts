import { encodeImage } from '../../common/image.ts';
import type { EncodedImage } from '../../common/ticket.ts';

const MAX_IMAGES = 5;

/** Returns the image links in Markdown or HTML `texts`, in order. */
export function findImageLinks(texts: string[]): string[] {
  const pattern =
    /!\[[^[\]\n]{0,300}\]\(\s*(?:<([^>\n]{1,4000})>|([^\s)]{1,4000}))|<img\s[^<>]{0,2000}?(?<![\w-])src=["']([^"']{1,4000})/gi;
  return texts.flatMap((text) =>
    [...text.matchAll(pattern)].map((match) => (match[1] ?? match[2] ?? match[3] ?? '').replaceAll('&amp;', '&')),
  );
}

/** Returns the image links in `texts` as absolute, normalized URLs, resolved against `base`. */
export const findImageUrls = (texts: string[], base: string): string[] =>
  findImageLinks(texts).flatMap((link) => (URL.canParse(link, base) ? [new URL(link, base).href] : []));

/** Skips images that fail to load or that models do not support. Their links remain in the ticket's text. */
export async function loadImages(links: string[], load: (link: string) => Promise<Buffer>): Promise<EncodedImage[]> {
  const selectedLinks = [...new Set(links)].slice(0, MAX_IMAGES);
  const results = await Promise.allSettled(selectedLinks.map(async (link) => encodeImage(await load(link))));
  return results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
}
