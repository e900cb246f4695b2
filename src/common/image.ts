import { imageDimensionsFromData } from 'image-dimensions';
import type { EncodedImage } from './ticket.ts';

// The model providers' limits: 5 MB after Base64 encoding, and 8,000 pixels per side.
export const MAX_IMAGE_BYTES = 3_750_000;
const MAX_IMAGE_DIMENSION = 8000;

/** Returns no image if models do not accept its format or size. */
export function encodeImage(bytes: Buffer): EncodedImage[] {
  const { type, width = 0, height = 0 } = imageDimensionsFromData(new Uint8Array(bytes)) ?? {};
  if (type !== 'png' && type !== 'jpeg' && type !== 'gif' && type !== 'webp') return [];
  if (bytes.length > MAX_IMAGE_BYTES || Math.max(width, height) > MAX_IMAGE_DIMENSION) return [];
  return [{ mediaType: `image/${type}`, data: bytes.toString('base64') }];
}
