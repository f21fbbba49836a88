struct Field {
  struct Limbs { int low; };
  typedef Limbs Packed;
};
template <class F, class P = class F::Packed> struct Curve { P origin; };
__global__ void k(Curve<Field> *curve) { curve->origin.low = 0; }
