import type { Proof } from '../../src/journal/schema/proof.ts';

/** Converts the path of a file under Fixproof's home directory to the URI from which the panel can load it. */
function toResourceUri(file: string): string {
  const { homePath = '', homeUri = '' } = document.body.dataset;
  const segments = file.slice(decodeURIComponent(homePath).length).split(/[\\/]/);
  return homeUri + segments.map(encodeURIComponent).join('/');
}

export function Screenshots({ screenshots }: Pick<Proof, 'screenshots'>) {
  if (!screenshots) return null;
  const sides = Object.entries({ Before: screenshots.before, After: screenshots.after });
  return (
    <div class="screenshots">
      {sides.map(([label, images]) => (
        <figure>
          <figcaption class="muted">{images.length ? label : `${label}: no screenshot`}</figcaption>
          {images.map(({ name, file }) => (
            <img src={toResourceUri(file)} alt={`${label}: ${name}`} title={name} />
          ))}
        </figure>
      ))}
    </div>
  );
}
