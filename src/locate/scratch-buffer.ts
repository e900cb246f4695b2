/** A growable array that a loop reuses. Allocating one per file adds about 25% to the CPU time of a catalog build. */
export class ScratchBuffer {
  private array = new Uint32Array();

  /** Returns an array of at least `length` elements, with unspecified content. */
  reserve(length: number): Uint32Array {
    if (this.array.length < length) this.array = new Uint32Array(length);
    return this.array;
  }
}
