// Exceptions, virtual calls and coroutines, with no headers, so that it builds for any target.
namespace std {
template <class Result, class...> struct coroutine_traits { using promise_type = typename Result::promise_type; };
template <class Promise = void> struct coroutine_handle {
  void *frame;
  static coroutine_handle from_address(void *frame) noexcept { return {frame}; }
  operator coroutine_handle<>() const noexcept { return {frame}; }
  void *address() const noexcept { return frame; }
};
} // namespace std

struct Pause {
  bool await_ready() noexcept { return false; }
  void await_suspend(std::coroutine_handle<>) noexcept {}
  void await_resume() noexcept {}
};

struct Task {
  struct promise_type {
    Task get_return_object() { return {}; }
    Pause initial_suspend() { return {}; }
    Pause final_suspend() noexcept { return {}; }
    Pause yield_value(int) { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

void may_throw(int);
struct Guard { Guard(); Guard(const Guard &); ~Guard(); int id; };
struct Tag {};
struct Shape { virtual ~Shape(); virtual int area(Guard) const = 0; };
struct Named { virtual const char *name(int, ...) { return "shape"; } int length; };
struct Square : virtual Shape, Named {
  int area(Guard guard) const override { return guard.id * length; }
};
enum class Kind : unsigned char { round, flat };
template <class T, int N> struct Row { T cells[N]; static inline int made = 0; };

Task count(int limit) {
  Guard guard;
  for (int next = 0; next < limit; next++) {
    may_throw(next);
    co_yield next;
  }
}

Tag pass(Tag tag) { return tag; }

int handle(Shape *shape, int (Shape::*member)(Guard) const, Kind kind) {
  static Guard once;
  try {
    Guard outer;
    try {
      if (auto *square = dynamic_cast<Square *>(shape)) return square->area(outer);
      throw kind;
    } catch (int code) {
      Guard inner;
      may_throw(code);
      throw;
    }
  } catch (const Guard &guard) {
    return guard.id;
  } catch (...) {
    delete[] new Guard[3];
  }
  pass(Tag{});
  return [&](auto row) { return (shape->*member)(once) + row.made; }(Row<Kind, 2>{});
}

Shape *make() noexcept { return new Square; }
