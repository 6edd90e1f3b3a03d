// Sums up a request log. Nearly all of its IR is the standard library's templates.
#include <algorithm>
#include <iostream>
#include <map>
#include <numeric>
#include <regex>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

struct Route {
  std::string path;
  int total_time;
};

int main() {
  std::istringstream log("GET /index 200 12ms\n"
                         "GET /search 200 87ms\n"
                         "garbled\n"
                         "POST /search 500 140ms\n"
                         "GET /about 404 3ms\n");
  const std::regex request(R"((GET|POST) (/\w+) (\d{3}) (\d+)ms)");

  std::unordered_map<std::string, std::vector<int>> times;
  std::map<int, int> statuses;
  std::smatch fields;
  for (std::string line; std::getline(log, line);) {
    if (!std::regex_match(line, fields, request)) {
      std::cout << "skipped: " << line << '\n';
      continue;
    }
    times[fields[2]].push_back(std::stoi(fields[4]));
    statuses[std::stoi(fields[3])] += 1;
  }

  std::vector<Route> routes;
  for (const auto &[path, each] : times)
    routes.push_back({path, std::accumulate(each.begin(), each.end(), 0)});
  std::stable_sort(routes.begin(), routes.end(),
                   [](const Route &a, const Route &b) { return a.total_time > b.total_time; });

  for (const Route &route : routes)
    std::cout << route.path << ": " << route.total_time << " ms\n";
  for (const auto &[status, count] : statuses)
    std::cout << status << ": " << count << '\n';
}
