//! A bar chart, as SVG.

/// The chart, with a bar for each row. Those that `is_ours` takes are green.
pub fn bars(title: &str, rows: &[(&str, f64)], is_ours: impl Fn(&str) -> bool) -> String {
    let longest = rows.iter().map(|(_, value)| *value).fold(0.0, f64::max);
    let bar = |(row, (name, value)): (usize, &(&str, f64))| {
        let y = 52 + 26 * row;
        let width = (value / longest * 400.0).round();
        let colour = if is_ours(name) { "#1a7f37" } else { "#8c959f" };
        format!(
            "<text x=\"190\" y=\"{y}\" text-anchor=\"end\">{name}</text>\
             <rect x=\"200\" y=\"{}\" width=\"{width}\" height=\"18\" fill=\"{colour}\"/>\
             <text x=\"{}\" y=\"{y}\">{value:.0}</text>\n",
            y - 14,
            width + 208.0
        )
    };
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"670\" height=\"{}\" font-family=\"sans-serif\" font-size=\"14\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n\
         <text x=\"12\" y=\"22\" font-weight=\"bold\">{title}</text>\n{}</svg>\n",
        44 + 26 * rows.len(),
        rows.iter().enumerate().map(bar).collect::<String>()
    )
}
