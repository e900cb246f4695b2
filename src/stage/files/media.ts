import type { EncodedImage } from '../../common/ticket.ts';
import type { LineRange } from './excerpt.ts';
import { FileRefusal } from './refusal.ts';

export interface MediaExcerpt {
  text: string;
  images: EncodedImage[];
}

export const isImagePath = (file: string): boolean => /\.(png|jpe?g|gif|webp)$/i.test(file);
export const isNotebookPath = (file: string): boolean => /\.ipynb$/i.test(file);

/** Presents an image or a notebook to a model. Returns undefined for a file that is to be shown as text. */
export async function formatMedia(file: string, bytes: Buffer, range: LineRange): Promise<MediaExcerpt | undefined> {
  if (isNotebookPath(file)) return (await import('./notebook.ts')).formatNotebook(bytes.toString(), range);
  if (!isImagePath(file)) return undefined;
  const images = (await import('../../common/image.ts')).encodeImage(bytes);
  if (!images.length)
    throw new FileRefusal(`${file} is not a valid image of at most 3.75 MB and 8,000 pixels per side.`);
  return { text: `The image ${file} follows.`, images };
}
