import fs from 'node:fs';
import path from 'node:path';
import { listDirectoryEntries, tryRealPath } from '../../common/files/paths.ts';
import { encodeImage, MAX_IMAGE_BYTES } from '../../common/image.ts';
import type { EncodedImage } from '../../common/ticket.ts';
import { isImagePath } from './media.ts';

/** The default output directories of Playwright, Cypress, Rails and Capybara. */
const SCREENSHOT_DIRECTORIES = ['test-results', 'cypress/screenshots', 'tmp/screenshots', 'tmp/capybara'];
/** A visual comparison also writes its reference image and the difference. */
const DERIVED_IMAGE_PATTERN = /-(expected|diff|previous)\.\w+$/;
const MAX_DEPTH = 3;
const MAX_SCREENSHOTS = 3;

export interface Screenshot {
  /** The path in its output directory. */
  name: string;
  image: EncodedImage;
}

/** Symbolic links are skipped, because a test could point one at a file outside the stage. */
function listImages(directory: string, prefix = '', depth = 0): string[] {
  return listDirectoryEntries(path.join(directory, prefix)).flatMap((entry) => {
    const name = prefix + entry.name;
    if (entry.isDirectory()) return depth < MAX_DEPTH ? listImages(directory, `${name}/`, depth + 1) : [];
    return entry.isFile() && isImagePath(name) && !DERIVED_IMAGE_PATTERN.test(name) ? name : [];
  });
}

/** Returns the first screenshots that browser tests of the project in `projectDirectory` wrote since `startTime`. */
export function readScreenshots(stageRoot: string, projectDirectory: string, startTime: number): Screenshot[] {
  const screenshots: Screenshot[] = [];
  for (const outputDirectory of SCREENSHOT_DIRECTORIES) {
    const directory = path.join(fs.realpathSync(stageRoot), projectDirectory, outputDirectory);
    for (const name of tryRealPath(directory) === directory ? listImages(directory).sort() : []) {
      const { mtimeMs, size } = fs.lstatSync(path.join(directory, name));
      if (mtimeMs < startTime || size > MAX_IMAGE_BYTES || screenshots.length === MAX_SCREENSHOTS) continue;
      screenshots.push(...encodeImage(fs.readFileSync(path.join(directory, name))).map((image) => ({ name, image })));
    }
  }
  return screenshots;
}
