void h() {
  auto l = [] __device__() {};
  static_assert(__nv_is_extended_device_lambda_closure_type(decltype(l)));
}
