import { createContext, useContext, type ComponentProps, type ComponentType, type ReactElement, type ReactNode } from "react";
import { Legend, ResponsiveContainer, Tooltip } from "recharts";
import { cn } from "@/lib/styled";

interface Series {
  label?: ReactNode;
  icon?: ComponentType;
  color?: string;
  theme?: { light: string; dark: string };
}

/** By data key. Inside the container, each key's colour is `var(--color-KEY)`. */
export type ChartConfig = Record<string, Series>;

/** One series, as recharts describes it to a tooltip or a legend. */
interface Entry {
  name?: string | number;
  dataKey?: string | number;
  value?: string | number;
  color?: string;
  type?: string;
  payload?: Record<string, unknown>;
}

const Config = createContext<ChartConfig>({});

// recharts draws in fixed greys, which vanish on a dark page.
const themed = "[&_text[fill='#666']]:fill-muted-foreground [&_[stroke='#ccc']]:stroke-border [&_[stroke='#666']]:stroke-input [&_.recharts-rectangle.recharts-tooltip-cursor]:fill-foreground/6";

export function ChartContainer({ config, className, style, children, ...props }: ComponentProps<"div"> & { config: ChartConfig; children: ReactElement }) {
  const colours = Object.entries(config).map(([key, { color, theme }]) => [`--color-${key}`, theme ? `light-dark(${theme.light}, ${theme.dark})` : color]);
  return (
    <Config.Provider value={config}>
      <div {...props} className={cn("aspect-video max-w-full min-w-0 text-xs", themed, className)} style={{ ...Object.fromEntries(colours), ...style }}>
        <ResponsiveContainer initialDimension={{ width: 240, height: 135 }}>{children}</ResponsiveContainer>
      </div>
    </Config.Provider>
  );
}

export const ChartTooltip = Tooltip;
export const ChartLegend = Legend;

/** A key either names a series itself, or names the field of the row that does. */
function seriesOf(config: ChartConfig, entry: Entry, key?: string): Series {
  const names = [key && entry.payload?.[key], key, entry.name, entry.dataKey, entry.value];
  return names.map((name) => config[String(name)]).find(Boolean) ?? {};
}

const markers = { dot: "size-2.5 rounded-full", line: "h-3.5 w-1 rounded-full", dashed: "h-3.5 border-l-2 border-dashed bg-transparent" };

function Marker({ entry, icon: Icon, shape }: { entry: Entry; icon?: ComponentType; shape: keyof typeof markers }) {
  const color = (entry.payload?.fill as string | undefined) ?? entry.color;
  return Icon ? <Icon /> : <span className={cn("shrink-0 border-current bg-current", markers[shape])} style={{ color }} />;
}

interface TooltipContentProps {
  active?: boolean;
  payload?: Entry[];
  label?: ReactNode;
  className?: string;
  labelClassName?: string;
  indicator?: keyof typeof markers;
  hideLabel?: boolean;
  hideIndicator?: boolean;
  nameKey?: string;
  labelKey?: string;
  labelFormatter?(label: ReactNode, payload: Entry[]): ReactNode;
  /** Draws a whole row. */
  formatter?(value: Entry["value"], name: Entry["name"], entry: Entry, index: number, row: Entry["payload"]): ReactNode;
}

export function ChartTooltipContent({ active, payload = [], label, indicator = "dot", ...props }: TooltipContentProps) {
  const config = useContext(Config);
  const entries = payload.filter((entry) => entry.type !== "none");
  if (!active || entries.length === 0) return null;

  const title = (props.labelKey ? seriesOf(config, entries[0], props.labelKey) : config[String(label)])?.label ?? label;
  const row = (entry: Entry) => {
    const series = seriesOf(config, entry, props.nameKey);
    return (
      <>
        {!props.hideIndicator && <Marker entry={entry} icon={series.icon} shape={indicator} />}
        <span className="mr-auto pr-3 text-muted-foreground">{series.label ?? entry.name}</span>
        <span className="font-semibold tabular-nums">{entry.value?.toLocaleString()}</span>
      </>
    );
  };
  return (
    <div className={cn("grid gap-1 rounded-lg border bg-popover px-3 py-2 text-xs text-popover-foreground shadow-lg", props.className)}>
      {!props.hideLabel && title != null && (
        <div className={cn("font-semibold", props.labelClassName)}>{props.labelFormatter?.(title, entries) ?? title}</div>
      )}
      {entries.map((entry, index) => (
        <div key={index} className="flex items-center gap-1.5 [&>svg]:size-3">
          {props.formatter?.(entry.value, entry.name, entry, index, entry.payload) ?? row(entry)}
        </div>
      ))}
    </div>
  );
}

interface LegendContentProps {
  payload?: Entry[];
  verticalAlign?: string;
  className?: string;
  hideIcon?: boolean;
  nameKey?: string;
}

export function ChartLegendContent({ payload = [], verticalAlign, className, hideIcon, nameKey }: LegendContentProps) {
  const config = useContext(Config);
  return (
    <ul className={cn("flex flex-wrap justify-center gap-x-4 gap-y-1", verticalAlign === "top" ? "mb-2" : "mt-2", className)}>
      {payload.map((entry, index) => {
        const series = seriesOf(config, entry, nameKey);
        return (
          <li key={index} className="flex items-center gap-1.5 [&>svg]:size-3">
            <Marker entry={entry} icon={hideIcon ? undefined : series.icon} shape="dot" />
            {series.label ?? entry.value}
          </li>
        );
      })}
    </ul>
  );
}
